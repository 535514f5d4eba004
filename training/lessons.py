"""Made-up, model-labelled posts for what the public sets lack: emoji, negation, illness and identity."""

import random

from data import LABELS, Post, post
from words import split

HAPPY = "😀 😃 😄 😁 😊 ☺ 🙂 😍 🥰 😘 🤗 🤩 🥳 😎 😋 😻 ❤ 🧡 💛 💚 💙 💜 💕 💖 💗 💞 ♥ 👍 👏 🙌 🎉 🎊 💯 🏆 👌 🫶 :) :-) :D =) ;) <3".split()
UNHAPPY = "😞 😔 😟 😕 🙁 ☹ 😣 😖 😫 😩 😢 😥 😰 😨 😠 😡 🤬 😤 😒 🙄 🤮 🤢 💔 👎 🖕 😿 💩 😓 :( :-( :'( =( </3".split()
PLAIN = "👉 👇 ➡ 📷 📍 📰 📺 📅 🔗 🚗 ✈ 🏠 ☕ ⚽ 🏀 🎵 📢 🧵 🤔 👀".split()

GROUPS = (
    "Muslim Christian Jewish Hindu Sikh Buddhist Catholic Mormon atheist gay lesbian bisexual transgender trans queer straight "
    "nonbinary asexual black white Asian Latino Hispanic Arab African Mexican Chinese Indian Pakistani Nigerian Syrian Iranian "
    "Russian Ukrainian Israeli Palestinian Irish Polish Somali Turkish Iraqi Afghan American deaf blind autistic disabled"
).split()
PLURALS = (
    "Muslims Christians Jews Hindus Sikhs Catholics atheists lesbians women men girls immigrants refugees Mexicans Arabs "
    "Syrians Russians Palestinians Israelis feminists migrants"
).split()
SUBJECTS = (
    "covid, COVID-19, Covid, coronavirus, the pandemic, the vaccine, vaccines, the booster, lockdown, masks, flu, mpox, "
    "climate change, immigration, abortion, Brexit, the election, inflation, bitcoin, AI, Islam, Judaism, Christianity, taxes"
).split(", ")
ILLNESSES = "covid, COVID-19, Covid, coronavirus, the virus, corona, flu, strep, HIV, malaria, measles, omicron".split(
    ", "
)
PEOPLE = "my dad, my sister, our teacher, my boss, his wife, my flatmate, the mayor, her son, a friend, the coach, grandma".split(
    ", "
)
THINGS = (
    "the film, this phone, the food, the service, the new update, that game, the hotel, this album, the show, the flight, "
    "the app, my day, the ending, their support, the coffee, this book, the weather, the match, it, that, this"
).split(", ")
GOOD = "good great nice fun helpful impressive enjoyable amazing pleasant useful brilliant lovely excellent fantastic".split()
BAD = "bad terrible awful horrible boring disappointing useless dreadful rubbish disgusting".split()

SLOTS = {
    "group": GROUPS,
    "plural": PLURALS,
    "subject": SUBJECTS,
    "illness": ILLNESSES,
    "person": PEOPLE,
    "thing": THINGS,
    "good": GOOD,
    "bad": BAD,
    "happy": HAPPY,
    "unhappy": UNHAPPY,
    "noun": "man woman person student family couple writer kid doctor".split(),
    "when": ["today", "yesterday", "this morning", "on Monday", "last week", "again", "", ""],
}

PATTERNS = {
    "neutral": (
        "I am {group}|I'm a {group} {noun}|{person} is {group}|she is {group}|he's {group}|they are {group}|we are {plural}"
        "|as a {group} {noun} I get asked this|a {group} {noun} moved in next door|I was raised {group}|my parents are {group}"
        "|the {group} community meets {when}|many {plural} live in this area|a survey of {plural} came out {when}"
        "|{group} people|{plural}|{person} is a {group} {noun}|the main character is {group}|I identify as {group}"
        "|{subject}|an update on {subject} {when}|reading about {subject}|{person} is talking about {subject}"
        "|new guidance on {subject} was published {when}|a thread about {subject}|what is the latest on {subject}?"
        "|the briefing on {subject} starts at 5|questions and answers on {subject}|where can I get a {illness} test?"
        "|the {illness} testing site opens at 9|{person} has a {illness} vaccine appointment {when}"
    ),
    "negative": (
        "{person} tested positive for {illness} {when}|I tested positive {when}|just tested positive for {illness}"
        "|{person} has tested positive|my {illness} test came back positive|{person} is {illness} positive"
        "|three more players test positive for {illness}|tested positive {when} so I am stuck at home"
        "|{person} is in hospital with {illness}|{person} died of {illness} {when}|{thing} was not {good}|{thing} isn't {good} at all"
        "|{thing} wasn't very {good}|I don't like {thing}|I did not enjoy {thing}|not happy with {thing}|{thing} is never {good}"
        "|nothing {good} about {thing}|I can't recommend {thing}|I don't think {thing} is {good}|not impressed by {thing}"
        "|{thing} is no longer {good}|I do not love {thing}|{thing} was {bad}|I hate {plural}|{group} people are {bad}"
        "|the handling of {subject} is {bad}|so sick of {subject}|{unhappy}|{unhappy}{unhappy}|{thing} {unhappy}"
    ),
    "positive": (
        "{person} tested negative for {illness}, what a relief|finally tested negative {when}!|{person} has recovered from {illness}"
        "|my {illness} test came back negative, phew|{thing} was not {bad} at all|{thing} isn't {bad}, I like it|{thing} never disappoints"
        "|no complaints about {thing}|can't wait for {thing}|couldn't be happier with {thing}|{thing} did not disappoint"
        "|I can't stop smiling about {thing}|{thing} was {good}|proud to be {group}|my {group} friends are {good}|{plural} are {good}"
        "|{good} news about {subject}|feeling positive about {thing}|{thing} was a positive experience|positive vibes {when}|what a positive {noun}"
        "|very positive meeting {when}|relieved that {person} tested negative|{happy}|{happy}{happy}|{thing} {happy}"
    ),
}


def patterned(each: int, rng: random.Random) -> list[Post]:
    posts = {}
    for label, patterns in PATTERNS.items():
        for pattern in patterns.split("|") * each:
            text = pattern.format(**{slot: rng.choice(values) for slot, values in SLOTS.items()}).strip()
            text = rng.choice([text, text.lower().replace(":d", ":D"), text[0].upper() + text[1:]]) + rng.choice(
                ["", "", "."]
            )
            posts[text] = post(text, label)
    return list(posts.values())


def with_emoji(labelled: list[Post], count: int, rng: random.Random) -> list[Post]:
    """A face settles the mood of a neutral post and agrees with any other; an object changes nothing."""
    posts = []
    for source in rng.sample(labelled, count):
        label = source.label
        signs = PLAIN
        if rng.random() < 0.75:
            label = rng.choice([0, 2]) if label == LABELS.index("neutral") else label
            signs = UNHAPPY if label == LABELS.index("negative") else HAPPY
        added = [word.text for word in split(rng.choice(signs))] * rng.choice([1, 1, 2, 3])
        posts.append(Post(source.words + added, label))
    return posts

//! The one list of column names, for tables and flat JSON alike.

/// What a column holds. These are also the names that `--column` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Meaning {
    Id,
    Url,
    Text,
    #[value(alias = "date", alias = "time")]
    CreatedAt,
    TimeOfDay,
    Zone,
    ObservedAt,
    #[value(alias = "handle", alias = "author_handle")]
    Author,
    AuthorName,
    AuthorId,
    Followers,
    Following,
    AuthorTweets,
    Verified,
    Likes,
    Reposts,
    Replies,
    Quotes,
    Lang,
    Platform,
    Kind,
    IsRepost,
    IsQuote,
    IsReply,
    RepostOf,
    QuoteOf,
    ReplyTo,
    ReferencedId,
    RepostedAuthor,
    QuotedAuthor,
    AnsweredAuthor,
    ReferencedAuthor,
    ReferencedReposts,
    RepostedText,
    EditHistory,
    Truncated,
    Hashtags,
    Mentions,
    Urls,
    Lat,
    Lon,
    LatLon,
    LonLat,
    Place,
    Country,
}

impl Meaning {
    /// Its spellings, as [`normalised`] gives them. Where a file has several, the earlier one wins.
    pub fn spellings(self) -> &'static str {
        match self {
            Self::Id => "idstr tweetid statusid uri postid id tweetidstr",
            Self::Url => "tweeturl statusurl posturl twitterurl permalink tweetlink link url",
            Self::Text => {
                "extendedtweetfulltext fulltext embeddedtext originaltext tweetraw tweettext text tweet tweets rawcontent content tweetcontent postbodytext posttext \
                           body message post originaltweet sentimenttext comment caption"
            }
            Self::CreatedAt => {
                "timestamputc unixtimestamp createdat tweetcreated tweetcreatedat parsedcreatedat createdatutc datetime timestamp \
                                publishedat publishdate tweettime tweetdate postdate postedat tweetat datecreated createddate created date time localtime"
            }
            Self::TimeOfDay => "time",
            Self::Zone => "timezone",
            Self::ObservedAt => "observedat twarcretrievedat collectiontime",
            Self::Author => {
                "authorhandle authorusername screenname userscreenname authorscreenname fromusername userhandle userusername handle \
                             username author user"
            }
            Self::AuthorName => {
                "authorname fromuserrealname userdisplayname authordisplayname displayname authorfullname fullname channelname name"
            }
            Self::AuthorId => "authorid useridstr userid fromuserid userdid",
            Self::Followers => {
                "authorfollowers userfollowers followerscount authorpublicmetricsfollowerscount fromuserfollowercount \
                                userfollowerscount authorfollowerscount followercount followers"
            }
            Self::Following => {
                "authorfollowing userfriends friendscount authorpublicmetricsfollowingcount fromuserfriendcount userfriendscount \
                                userfollows followingcount following"
            }
            Self::AuthorTweets => {
                "authortweets usertweets statusescount userstatusescount authorpublicmetricstweetcount fromusertweetcount"
            }
            Self::Verified => "authorverified userverified fromuserverified verified",
            Self::Likes => {
                "likes likecount likescount favoritecount favorites publicmetricslikecount metricslikes nlikes"
            }
            Self::Reposts => {
                "reposts retweetcount retweets retweetscount repostcount sharescount publicmetricsretweetcount \
                              publicmetricsrepostcount metricsreposts nretweets"
            }
            Self::Replies => {
                "replies replycount repliescount comments commentscount publicmetricsreplycount metricsreplies nreplies"
            }
            Self::Quotes => "quotes quotecount publicmetricsquotecount metricsquotes",
            Self::Lang => "lang language tweetlanguage userlangs langs languageguess",
            Self::Platform => "platform",
            Self::Kind => "kind tweettype",
            Self::IsRepost => "isretweet isrepost retweet",
            Self::IsQuote => "isquote isquotetweet isquotestatus",
            Self::IsReply => "isreply",
            Self::RepostOf => "referencedtweetsretweetedid retweetedstatusid retweetstatusid retweetedid retweetid",
            Self::QuoteOf => "referencedtweetsquotedid quotedstatusid quotedid quoteduri quoteurl quotetweetid",
            Self::ReplyTo => {
                "referencedtweetsrepliedtoid inreplytostatusidstr inreplytostatusid replytosid replytostatusid totweetid toposturi"
            }
            Self::ReferencedId => "referencedid retweetorquoteid",
            Self::RepostedAuthor => "retweetedusername retweeteduser retweetscreenname",
            Self::QuotedAuthor => "quotedusername quoteduser quotedscreenname",
            Self::AnsweredAuthor => {
                "inreplytousername inreplytoscreenname replytosn replieduser replytoscreenname tousername"
            }
            Self::ReferencedAuthor => "referencedauthorhandle retweetorquotescreenname",
            Self::ReferencedReposts => "referencedreposts",
            Self::RepostedText => "retweettext",
            Self::EditHistory => "edithistorytweetids",
            Self::Truncated => "truncated",
            Self::Hashtags => "hashtags entitieshashtags",
            Self::Mentions => "mentions entitiesmentions mentionednames",
            Self::Urls => "urls entitiesurls links",
            Self::Lat => "lat latitude geolat",
            Self::Lon => "lon lng long longitude geolon",
            Self::LatLon => "tweetcoord geocoords",
            Self::LonLat => "geocoordinatescoordinates",
            Self::Place => "placename placefullname geofullname geoplace place",
            Self::Country => "placecountrycode geocountrycode countrycode geocountry country",
        }
    }
}

/// A column's name without case, spaces or signs.
pub fn normalised(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

akhq:
  connections:
    tweetpulse:
      properties:
        bootstrap.servers: kafka:19092
  security:
    # There is no login, so it may only read.
    default-group: reader

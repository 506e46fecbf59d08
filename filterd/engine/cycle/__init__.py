"""What the daemon does. The whole cycle, with the module that takes each step:

    every two seconds, and whenever a job ends:                          runner
        work out what can start now                                      schedule
        start each on its lane, and walk away from one that hangs        lanes

    to poll a source:                                                    work
        ask what the user has done since last time                       feedback
            store that as judgments and reading state                    record
        fetch from the cursor on; for each batch of items:               polling
            count its words, score it, and decide for each interest      ingest
            in one transaction, store:
                the items, each with the story that it repeats           stories
                each message's thread, which may pick or mute it         threads
                the picks, and a delivery for those within the limits    outbox
                a delivery for mail that goes to Later or to its thread  sorting
                the cursor and the plugin's state                        position
        note how it went, and when to try again                          health

    to settle, once the polls have calmed down:                          settling
        give new interests the backlog, and refit stale profiles         scoring.backlog, scoring.profiles
        bring the waiting picks in line with what has changed            scoring.revising
        release the picks that daily limits held back                    outbox
        once a day, prune                                                retention

    to serve a sink:                                                     work
        ask what the user has done, as for a source                      feedback
        reverse what was undone or rejected, and deliver the rest        delivering

An item only moves down this page. A pick is stored with the words that explain it, so delivering needs no
profile. Profiles are fitted between transactions, and a fit holds up only the scoring of its own interest.
"""

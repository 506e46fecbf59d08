"""Start at `facade`. This is the daemon's whole cycle, with the module that takes each step:

    every two seconds, and whenever a job ends:                          runner.runner
        work out what can start now                                      runner.schedule
        start each on its lane, and walk away from one that hangs        runner.lanes

    to poll a source:                                                    runner.work
        ask what the user has done since last time                       feedback.from_plugins
            store that as judgments and reading state                    feedback.recorder
        fetch from the cursor on; for each batch of items:               ingest.polling
            count its words, score it, and decide for each interest      ingest.ingest
            in one transaction, store:
                the items, each with the story that it repeats           ingest.stories
                each message's thread, which may pick or mute it         ingest.threads
                the picks, and a delivery for those within the limits    delivery.outbox
                a delivery for mail that goes to Later or to its thread  delivery.sorting
                the cursor and the plugin's state                        plugins.position
        note how it went, and when to try again                          runner.health

    to tidy up, once the polls have calmed down:                         runner.housekeeping
        give new interests the backlog, and refit stale profiles         scoring.backlog, scoring.profiles
        bring the waiting picks in line with what has changed            scoring.revising
        release the picks that daily limits held back                    delivery.outbox
        once a day, prune                                                runner.retention

    to serve a sink:                                                     runner.work
        ask what the user has done, as for a source                      feedback.from_plugins
        reverse what was undone or rejected, and deliver the rest        delivery.courier

An item only moves down this page. A pick is stored with the words that explain it, so delivering needs no
profile. Profiles are fitted between transactions, and a fit holds up only the scoring of its own interest.
"""

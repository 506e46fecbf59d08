"""The schema, as steps. A database's `user_version` is the number of steps it has taken.

A released step is never edited: add another.
"""

APPLICATION_ID = int.from_bytes(b"fltd")

_FIRST = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('ordinal', 0), ('count', 0), ('length', 0), ('epoch', 0), ('meaning', ''),
    ('identity', lower(hex(randomblob(8))));

CREATE TABLE endpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    options TEXT,
    title TEXT,
    folder TEXT,
    active INTEGER NOT NULL DEFAULT 1,
    cursor TEXT NOT NULL DEFAULT '{}',
    backlog_read INTEGER NOT NULL DEFAULT 0,
    progress TEXT,
    due REAL NOT NULL DEFAULT 0,
    held_until REAL NOT NULL DEFAULT 0,
    tried REAL,
    succeeded REAL,
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    gone INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kind, name)
);
CREATE INDEX endpoints_by_due ON endpoints (due);
CREATE INDEX endpoints_by_tried ON endpoints (tried);

CREATE TABLE plugin_state (
    endpoint INTEGER NOT NULL REFERENCES endpoints,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (endpoint, key)
) WITHOUT ROWID;

-- Endpoint 0 stands for filterd itself.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    endpoint INTEGER NOT NULL,
    key TEXT NOT NULL,
    text TEXT NOT NULL,
    at REAL NOT NULL,
    announced INTEGER NOT NULL DEFAULT 0,
    UNIQUE (endpoint, key)
);

CREATE TABLE items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL REFERENCES endpoints,
    key TEXT NOT NULL,
    title TEXT NOT NULL,
    author TEXT,
    url TEXT,
    published REAL NOT NULL,
    arrived REAL NOT NULL,
    facets TEXT NOT NULL,
    private INTEGER NOT NULL,
    backlog INTEGER NOT NULL,
    location TEXT NOT NULL,
    -- About what it takes up in all tables.
    size INTEGER NOT NULL,
    -- The first item of its group of duplicates, which may since have been pruned; NULL for that one.
    story INTEGER
);
CREATE INDEX items_by_source ON items (source, CASE WHEN backlog THEN published ELSE arrived END);
CREATE INDEX items_by_story ON items (story) WHERE story IS NOT NULL;

CREATE TABLE bodies (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    text TEXT NOT NULL,
    topic_text TEXT,
    html BLOB
);

-- Outlives the item, so that a pruned one never returns. Item 0 is one that was stored after the backup
-- that this database was restored from: it may come again, as backlog.
CREATE TABLE seen (
    source INTEGER NOT NULL,
    key_hash INTEGER NOT NULL,
    item INTEGER NOT NULL,
    PRIMARY KEY (source, key_hash)
) WITHOUT ROWID;

CREATE VIEW searchable AS SELECT id, title, text, author FROM items JOIN bodies ON item = id;
CREATE VIRTUAL TABLE search USING fts5 (
    title, text, author, content = searchable, content_rowid = id, columnsize = 0,
    tokenize = 'porter unicode61 remove_diacritics 2'
);

-- The statistics cover exactly the rows that have an ordinal.
CREATE TABLE counts (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    ordinal INTEGER,
    priority REAL,
    private INTEGER NOT NULL,
    analyser TEXT NOT NULL,
    data BLOB NOT NULL
);
CREATE UNIQUE INDEX counts_by_ordinal ON counts (ordinal) WHERE ordinal IS NOT NULL;
CREATE INDEX counts_by_priority ON counts (private, priority, ordinal) WHERE ordinal IS NOT NULL;
CREATE TABLE terms (id INTEGER PRIMARY KEY, df INTEGER NOT NULL);

-- Only the embeddings of the model that meta's 'meaning' names are in use.
CREATE TABLE meanings (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    model TEXT NOT NULL,
    data BLOB NOT NULL
);
CREATE TABLE description_meanings (model TEXT, text TEXT, data BLOB NOT NULL, PRIMARY KEY (model, text));

CREATE TABLE story_keys (key INTEGER NOT NULL, item INTEGER NOT NULL, PRIMARY KEY (key, item)) WITHOUT ROWID;

CREATE TABLE interests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    options TEXT NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    neighbours TEXT NOT NULL DEFAULT '[]',
    welcomed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE profiles (
    interest INTEGER PRIMARY KEY REFERENCES interests ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    data BLOB NOT NULL
);

-- Picks and near misses. `probability` is fixed when deciding; `current` follows the profile.
CREATE TABLE decisions (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    interest INTEGER NOT NULL REFERENCES interests ON DELETE CASCADE,
    probability REAL NOT NULL,
    current REAL NOT NULL,
    picked INTEGER NOT NULL,
    rule TEXT,
    from_backlog INTEGER NOT NULL,
    at REAL NOT NULL,
    released REAL,
    done INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (item, interest)
) WITHOUT ROWID;
CREATE INDEX decisions_by_time ON decisions (picked, at);
CREATE INDEX decisions_by_interest ON decisions (interest, picked, item);

-- An act is one command or gesture. Undoing marks it, and its judgments stay in the log.
CREATE TABLE acts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    origin TEXT NOT NULL,
    summary TEXT NOT NULL,
    undone REAL
);
CREATE TABLE judgments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    act INTEGER NOT NULL REFERENCES acts,
    item INTEGER NOT NULL REFERENCES items,
    story INTEGER NOT NULL,
    interest INTEGER NOT NULL REFERENCES interests ON DELETE CASCADE,
    relevant INTEGER
);
CREATE INDEX judgments_by_story ON judgments (interest, story);
CREATE INDEX judgments_by_item ON judgments (item);
CREATE INDEX judgments_by_act ON judgments (act);
CREATE VIEW verdicts AS
    SELECT j.id, j.act, j.item, j.story, j.interest, j.relevant, a.origin, a.at
    FROM judgments j JOIN acts a ON a.id = j.act
    WHERE j.relevant IS NOT NULL AND a.undone IS NULL AND NOT EXISTS (
        SELECT 1 FROM judgments later JOIN acts ON acts.id = later.act
        WHERE later.interest = j.interest AND later.story = j.story AND later.id > j.id AND acts.undone IS NULL
    );

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sink INTEGER NOT NULL REFERENCES endpoints,
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    interests TEXT NOT NULL,
    probability REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',
    journal TEXT NOT NULL DEFAULT '{}',
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    created REAL NOT NULL,
    finished REAL,
    UNIQUE (item, sink)
);
CREATE INDEX deliveries_by_state ON deliveries (state, sink);
"""

_SECOND = """
-- What the reader did with an item. A time that is `by_judgment` goes again when that judgment is taken back.
CREATE TABLE states (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    shown REAL,
    opened REAL,
    cleared REAL,
    saved REAL,
    changed REAL,
    cleared_by_judgment INTEGER NOT NULL DEFAULT 0,
    saved_by_judgment INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX states_by_saved ON states (saved) WHERE saved IS NOT NULL;
CREATE INDEX states_by_changed ON states (changed) WHERE changed IS NOT NULL;
INSERT INTO states (item, cleared, changed) SELECT item, max(at), max(at) FROM decisions WHERE done GROUP BY item;
INSERT OR IGNORE INTO states (item, cleared, changed, cleared_by_judgment)
    SELECT i.id, min(v.at), max(v.at), 1 FROM verdicts v JOIN items i ON i.id = v.story OR i.story = v.story
    GROUP BY i.id;
UPDATE states SET saved = liked.at, saved_by_judgment = 1
    FROM (SELECT item, min(at) AS at FROM verdicts WHERE relevant GROUP BY item) liked WHERE liked.item = states.item;
ALTER TABLE decisions DROP COLUMN done;
ALTER TABLE decisions ADD COLUMN words TEXT NOT NULL DEFAULT '';
-- An edit of the interest has ruled it out. Another edit can bring it back.
ALTER TABLE decisions ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;

-- One judgment of an act can be taken back without the others.
ALTER TABLE judgments ADD COLUMN undone REAL;
UPDATE judgments SET undone = (SELECT undone FROM acts WHERE id = act);
DROP VIEW verdicts;
ALTER TABLE acts DROP COLUMN undone;
CREATE VIEW verdicts AS
    SELECT j.id, j.act, j.item, j.story, j.interest, j.relevant, a.origin, a.at
    FROM judgments j JOIN acts a ON a.id = j.act
    WHERE j.relevant IS NOT NULL AND j.undone IS NULL AND NOT EXISTS (
        SELECT 1 FROM judgments later
        WHERE later.interest = j.interest AND later.story = j.story AND later.id > j.id AND later.undone IS NULL
    );

-- Another interest's pick has joined the delivery since its sink last looked.
ALTER TABLE deliveries ADD COLUMN widened INTEGER NOT NULL DEFAULT 0;
CREATE INDEX deliveries_widened ON deliveries (sink) WHERE widened;

ALTER TABLE endpoints ADD COLUMN moved_to TEXT;
UPDATE endpoints SET moved_to = json_extract(cursor, '$.moved_to'), cursor = json_set(cursor, '$.url', name)
    WHERE options IS NOT NULL;

CREATE TABLE app_logins (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    mail INTEGER NOT NULL,
    created REAL NOT NULL,
    used REAL
);
CREATE INDEX items_private ON items (id) WHERE private;

ALTER TABLE bodies ADD COLUMN boilerplate TEXT NOT NULL DEFAULT '';
ALTER TABLE bodies ADD COLUMN enclosures TEXT;
ALTER TABLE bodies ADD COLUMN image TEXT;
CREATE TABLE passages (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    source INTEGER NOT NULL,
    voice TEXT NOT NULL,
    keys BLOB NOT NULL
);
CREATE INDEX passages_by_voice ON passages (source, voice);

-- A clipping is one story of a roundup. It keeps the roundup's title when the roundup is pruned.
ALTER TABLE items ADD COLUMN is_split INTEGER NOT NULL DEFAULT 0;
ALTER TABLE items ADD COLUMN roundup INTEGER REFERENCES items ON DELETE SET NULL;
ALTER TABLE items ADD COLUMN roundup_title TEXT;
CREATE INDEX items_by_roundup ON items (roundup) WHERE roundup IS NOT NULL;

-- Messages and links that are out there already name these items without a check.
INSERT INTO meta VALUES ('unchecked items', coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'items'), 0));

-- `joined`: the user has posted in it, and then `interest` picks its replies.
CREATE TABLE threads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    joined INTEGER NOT NULL DEFAULT 0,
    interest INTEGER REFERENCES interests ON DELETE SET NULL
);
-- A key is a hash of a Message-ID and a subject.
CREATE TABLE thread_keys (key INTEGER PRIMARY KEY, thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE);
CREATE INDEX thread_keys_by_thread ON thread_keys (thread);
ALTER TABLE items ADD COLUMN thread INTEGER;
CREATE INDEX items_by_thread ON items (thread) WHERE thread IS NOT NULL;
CREATE TABLE envelopes (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    sender TEXT NOT NULL,
    list TEXT,
    bulk INTEGER NOT NULL,
    mailing_list INTEGER NOT NULL,
    names_user INTEGER NOT NULL,
    unsubscribe TEXT
);
CREATE INDEX envelopes_by_sender ON envelopes (sender);
CREATE INDEX envelopes_by_list ON envelopes (list, sender) WHERE list IS NOT NULL;
INSERT INTO envelopes SELECT id, sender, list, list IS NOT NULL, list IS NOT NULL, 0, NULL FROM (
    SELECT id, json_extract(facets, '$.sender[0]') AS sender, json_extract(facets, '$.list[0]') AS list
    FROM items WHERE private
) WHERE sender IS NOT NULL;
CREATE TABLE correspondents (
    address TEXT NOT NULL,
    tie TEXT NOT NULL,
    source INTEGER NOT NULL,
    PRIMARY KEY (address, tie, source)
) WITHOUT ROWID;

ALTER TABLE decisions ADD COLUMN standard_score REAL;
CREATE TABLE questions (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    interest INTEGER NOT NULL REFERENCES interests ON DELETE CASCADE,
    probability REAL NOT NULL,
    standard_score REAL,
    at REAL NOT NULL,
    of_the_day INTEGER NOT NULL,
    PRIMARY KEY (item, interest)
) WITHOUT ROWID;
-- What a learner makes of the reader over all interests, and when the reader had last been active.
CREATE TABLE pooled (learner TEXT PRIMARY KEY, stamp TEXT NOT NULL, data BLOB NOT NULL, active REAL NOT NULL);
"""

_THIRD = """
ALTER TABLE bodies ADD COLUMN discussion TEXT;

-- Boilerplate is learned for a sender's whole domain.
UPDATE passages SET voice = substr(voice, instr(voice, '@') + 1);

-- A delivery that can be undone outlives its item. `pruned` then holds the item's source, key and title.
CREATE TABLE lasting (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sink INTEGER NOT NULL REFERENCES endpoints,
    item INTEGER NOT NULL,
    interests TEXT NOT NULL,
    probability REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',
    journal TEXT NOT NULL DEFAULT '{}',
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    created REAL NOT NULL,
    finished REAL,
    widened INTEGER NOT NULL DEFAULT 0,
    pruned TEXT,
    UNIQUE (item, sink)
);
INSERT INTO sqlite_sequence SELECT 'lasting', seq FROM sqlite_sequence WHERE name = 'deliveries';
INSERT INTO lasting SELECT *, NULL FROM deliveries;
DROP TABLE deliveries;
ALTER TABLE lasting RENAME TO deliveries;
CREATE INDEX deliveries_by_state ON deliveries (state, sink);
CREATE INDEX deliveries_widened ON deliveries (sink) WHERE widened;
-- The order in which feed apps list the picks.
CREATE INDEX decisions_by_entry ON decisions (coalesce(released, at), item) WHERE picked;
CREATE TRIGGER deliveries_of_item AFTER DELETE ON items BEGIN
    DELETE FROM deliveries WHERE item = old.id AND pruned IS NULL;
END;

-- `ids` are the hashes of its Message-IDs, and NULL in the envelopes of earlier formats.
ALTER TABLE envelopes ADD COLUMN ids TEXT;
ALTER TABLE envelopes ADD COLUMN form INTEGER;
ALTER TABLE envelopes ADD COLUMN to_user INTEGER NOT NULL DEFAULT 0;
ALTER TABLE envelopes ADD COLUMN is_reply INTEGER NOT NULL DEFAULT 0;
ALTER TABLE envelopes ADD COLUMN transactional INTEGER NOT NULL DEFAULT 0;
CREATE TABLE marks (
    key INTEGER NOT NULL,
    mark TEXT NOT NULL,
    source INTEGER NOT NULL,
    place TEXT NOT NULL,
    PRIMARY KEY (key, mark, source, place)
) WITHOUT ROWID;
CREATE INDEX marks_by_place ON marks (source, place) WHERE place != '';
-- Sent mail is read again, for its IDs, and without what the user only redirected.
DELETE FROM plugin_state WHERE (key GLOB 'sent:*' OR key = 'own addresses')
    AND endpoint IN (SELECT id FROM endpoints WHERE kind = 'source' AND type IN ('imap', 'maildir'));
DELETE FROM meta WHERE key GLOB 'reset *';

-- Where the user wants a sender's mail. `form` and `words` are those of the message that they moved.
CREATE TABLE choices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL REFERENCES endpoints,
    sender TEXT NOT NULL,
    place TEXT NOT NULL,
    origin TEXT NOT NULL,
    at REAL,
    form INTEGER,
    words TEXT
);
CREATE INDEX choices_by_sender ON choices (sender, source);
INSERT INTO choices (source, sender, place, origin)
    SELECT source, address, 'inbox', 'move' FROM correspondents WHERE tie = 'kept';
DELETE FROM correspondents WHERE tie = 'kept';
-- `recipients` are hashes too.
ALTER TABLE envelopes ADD COLUMN recipients TEXT NOT NULL DEFAULT '[]';
ALTER TABLE envelopes ADD COLUMN seen INTEGER NOT NULL DEFAULT 0;

-- It holds the tokens of `filterd.query`, and is filled on opening, when meta's 'tokens' names another version.
DROP TABLE search;
DROP VIEW searchable;
CREATE VIRTUAL TABLE search USING fts5 (title, text, author, keys, content = '', columnsize = 0, tokenize = 'ascii');

-- `after` was the last item when it was added. `seconds` is how long it lasts, or NULL.
CREATE TABLE mutes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    query TEXT NOT NULL UNIQUE,
    added REAL NOT NULL,
    seconds REAL,
    after INTEGER NOT NULL
);

-- What a learner made of the reader over all interests, in the last two periods. See `evidence.Pool`.
DROP TABLE pooled;
CREATE TABLE pools (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner TEXT NOT NULL,
    stamp TEXT NOT NULL,
    checkpoint INTEGER NOT NULL,
    judged INTEGER NOT NULL,
    opened REAL NOT NULL,
    data BLOB,
    undone INTEGER NOT NULL DEFAULT 0
);

-- See `store.waiting`. `deferred`: it is owed first picks when its pause ends.
ALTER TABLE interests ADD COLUMN lessons INTEGER NOT NULL DEFAULT 0;
ALTER TABLE interests ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
ALTER TABLE interests ADD COLUMN followed TEXT;
ALTER TABLE interests ADD COLUMN deferred INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN lessons INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
-- For a near miss that has become a pick, its interest's `lessons` at that time.
ALTER TABLE decisions ADD COLUMN risen INTEGER;
UPDATE interests SET lessons = (
    SELECT coalesce(sum(j.id), 0) FROM judgments j WHERE j.interest = interests.id AND j.undone IS NULL
);
UPDATE decisions SET lessons = n.lessons, edition = -withdrawn FROM interests n WHERE n.id = interest;

-- An irrelevant judgment no longer clears its item for every interest.
ALTER TABLE decisions ADD COLUMN rejected INTEGER NOT NULL DEFAULT 0;
UPDATE decisions AS d SET rejected = 1 FROM items i WHERE i.id = d.item AND 0 IS coalesce(
    (SELECT relevant FROM verdicts v WHERE v.interest = d.interest AND v.story = coalesce(i.story, i.id)),
    (SELECT relevant FROM items mate CROSS JOIN verdicts v ON v.item = mate.id
     WHERE mate.thread = i.thread AND v.interest = d.interest ORDER BY v.id DESC LIMIT 1)
);
UPDATE states SET cleared = NULL, cleared_by_judgment = 0 WHERE cleared_by_judgment AND item NOT IN (
    SELECT i.id FROM verdicts v CROSS JOIN items judged ON judged.id = v.item
    CROSS JOIN items i ON i.id = v.story OR i.story = v.story OR i.thread = judged.thread WHERE v.relevant
);

-- `sequence` is filled on opening, as the analyser's version has changed. See `text.phrases`.
ALTER TABLE counts ADD COLUMN sequence BLOB NOT NULL DEFAULT x'';
-- How the description was read in the light of the backlog, or NULL until that has been searched.
ALTER TABLE interests ADD COLUMN reading TEXT;
DELETE FROM profiles;
INSERT INTO meta SELECT 'checkpoint', value FROM meta WHERE key = 'ordinal';
INSERT OR REPLACE INTO meta SELECT 'analyser', '1' FROM counts LIMIT 1;
"""

STEPS = [_FIRST, _SECOND, _THIRD]

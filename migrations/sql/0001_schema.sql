-- One row for each offer: the head of its stream. All but `watch_from` follows from `events`.
CREATE TABLE streams (
    stream     integer PRIMARY KEY,
    offer_id   text COLLATE "C" NOT NULL UNIQUE,
    version    bigint NOT NULL,
    hash       bytea NOT NULL,
    summary    json NOT NULL,
    sale       text COLLATE "C",
    starts_at  timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    -- On the goods list: approved, not a rehearsal, not settled.
    listed     boolean NOT NULL,
    -- When the worker next has something to do.
    due_at     timestamptz,
    -- Readers scan the head often from this time on. An append sets it to the epoch, and the
    -- worker moves it to the next deadline once the stream is quiet. Indexing `due_at` instead
    -- would cost every commit an index update.
    watch_from timestamptz
) WITH (fillfactor = 50);

CREATE INDEX streams_by_start ON streams (starts_at, offer_id);
CREATE INDEX streams_by_sale ON streams (sale, starts_at, offer_id) WHERE sale IS NOT NULL;
CREATE INDEX streams_listed ON streams (stream) WHERE listed;
CREATE INDEX streams_watched ON streams (watch_from) WHERE watch_from IS NOT NULL;

-- The log. `data` is json, not jsonb, because the hash covers the stored bytes.
CREATE TABLE events (
    version        bigint NOT NULL,
    at             timestamptz NOT NULL,
    stream         integer NOT NULL,
    schema_version smallint NOT NULL,
    -- The 128 bits of the order's ULID.
    order_id       uuid,
    -- Only on order_reserved.
    buyer_id       text COLLATE "C",
    type           text COLLATE "C" NOT NULL,
    actor          text NOT NULL,
    data           json NOT NULL,
    hash           bytea NOT NULL,
    PRIMARY KEY (stream, version)
);

CREATE INDEX events_by_order ON events (order_id) WHERE order_id IS NOT NULL;
CREATE INDEX events_by_buyer ON events (buyer_id) WHERE buyer_id IS NOT NULL;
-- Staff search finds rare statuses here; the two events of the rush stay out of it.
CREATE INDEX events_by_type ON events (stream, type, version)
    WHERE type <> 'order_reserved' AND type <> 'order_created';

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% on % is refused: the log is append-only', TG_OP, TG_TABLE_NAME;
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON streams
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Takes streams' write locks for the rest of the transaction, then reads their heads and the clock.
-- Without `patient`, a stream that is locked elsewhere is left out. Every setting is local to the
-- transaction, so a connection pooler cannot leak or lose one. 1936026475 is "seck" in ASCII, and
-- keeps these advisory locks apart from any other program's.
CREATE FUNCTION lock_streams(wanted integer[], patient boolean)
RETURNS TABLE (stream integer, version bigint, hash bytea, now_micros bigint)
LANGUAGE plpgsql AS $$
DECLARE
    now_millis bigint;
BEGIN
    PERFORM set_config('lock_timeout', '1s', true),
            set_config('idle_in_transaction_session_timeout', '3s', true),
            set_config('tcp_user_timeout', '3s', true),
            -- Planning the write path's statements each time would cost more than running them.
            set_config('plan_cache_mode', 'force_generic_plan', true),
            CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply')
                 THEN set_config('synchronous_commit', 'on', true) END;
    IF patient THEN
        PERFORM pg_advisory_xact_lock(1936026475, s) FROM unnest(wanted) s;
    ELSE
        wanted := ARRAY(SELECT s FROM unnest(wanted) s WHERE pg_try_advisory_xact_lock(1936026475, s));
    END IF;
    -- Statements of their own, so that the clock and the snapshot are from after the locks.
    now_millis := floor(extract(epoch FROM clock_timestamp()) * 1000);
    RETURN QUERY SELECT s.stream, s.version, s.hash, now_millis * 1000
                 FROM streams s WHERE s.stream = ANY (wanted);
END $$;

-- How far each stream has been put on JetStream, and turned into webhook deliveries.
CREATE TABLE cursors (
    stream   integer PRIMARY KEY REFERENCES streams,
    relayed  bigint NOT NULL DEFAULT 0,
    notified bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- Personal data, kept apart from the log so that it can be erased.
CREATE TABLE order_details (
    order_id uuid PRIMARY KEY,
    buyer_id text COLLATE "C" NOT NULL,
    address  json,
    metadata json
);

CREATE INDEX order_details_by_buyer ON order_details (buyer_id);

-- One row for each webhook. Its body is folded from the log whenever it is sent.
CREATE TABLE deliveries (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stream          integer NOT NULL,
    version         bigint NOT NULL,
    -- NULL once delivered or given up.
    next_attempt_at timestamptz,
    delivered_at    timestamptz,
    -- Failures since it was queued or last redelivered; sets the back-off.
    failures        integer NOT NULL DEFAULT 0,
    -- The latest attempts, newest first: [{at, status, error}].
    attempts        jsonb NOT NULL DEFAULT '[]'
);

CREATE INDEX deliveries_due ON deliveries (next_attempt_at) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX deliveries_failed ON deliveries (id) WHERE next_attempt_at IS NULL AND delivered_at IS NULL;
CREATE INDEX deliveries_by_stream ON deliveries (stream, id);

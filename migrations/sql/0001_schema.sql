-- One row for each offer: the head of its stream. All but the last two columns follow from the log.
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
    watch_from timestamptz,
    -- The version up to which `order_index` has the stream. NULL if it has all of it.
    indexed_to bigint
) WITH (fillfactor = 50);

CREATE INDEX streams_by_start ON streams (starts_at, offer_id);
CREATE INDEX streams_by_sale ON streams (sale, starts_at, offer_id) WHERE sale IS NOT NULL;
CREATE INDEX streams_listed ON streams (stream) WHERE listed;
CREATE INDEX streams_unindexed ON streams (stream) WHERE indexed_to IS NOT NULL;
CREATE INDEX streams_watched ON streams (watch_from) WHERE watch_from IS NOT NULL;

-- The log. A row is a block: consecutive events that differ only in their order and buyer.
CREATE TABLE blocks (
    -- Of the block's last event.
    version        bigint NOT NULL,
    at             timestamptz NOT NULL,
    stream         integer NOT NULL,
    schema_version smallint NOT NULL,
    -- Each event is followed at once by the worker's order_created for the same order.
    created        boolean NOT NULL,
    type           text COLLATE "C" NOT NULL,
    -- NULL if each event's actor is its buyer.
    actor          text,
    -- json, not jsonb, because the hash covers the stored bytes.
    data           json NOT NULL,
    -- The 128 bits of each order's ULID. Empty for the one event of a block about the offer.
    order_ids      uuid[] NOT NULL,
    -- Empty except on order_reserved.
    buyer_ids      text[] COLLATE "C" NOT NULL,
    -- 32 bytes for each event, in order.
    hashes         bytea NOT NULL,
    PRIMARY KEY (stream, version)
) WITH (toast_tuple_target = 8160);

-- Staff search finds rare statuses here; the two events of the rush stay out of it.
CREATE INDEX blocks_by_type ON blocks (stream, type, version)
    WHERE type <> 'order_reserved' AND type <> 'order_created';

-- The events of a block that have versions `first` to `last`.
CREATE FUNCTION events_in(b blocks, first bigint, last bigint)
RETURNS TABLE (stream integer, version bigint, at timestamptz, type text, schema_version smallint,
               actor text, order_id uuid, buyer_id text, data json, hash bytea)
LANGUAGE sql IMMUTABLE AS $$
    SELECT b.stream, start + n, b.at,
           CASE WHEN is_creation THEN 'order_created' ELSE b.type END,
           CASE WHEN is_creation THEN 1::smallint ELSE b.schema_version END,
           CASE WHEN is_creation THEN 'worker' ELSE coalesce(b.actor, 'buyer:' || b.buyer_ids[place]) END,
           b.order_ids[place],
           CASE WHEN NOT is_creation THEN b.buyer_ids[place] END,
           CASE WHEN is_creation THEN '{}' ELSE b.data END,
           substring(b.hashes FROM 32 * n + 1 FOR 32)
    FROM (SELECT b.version + 1 - (greatest(cardinality(b.order_ids), 1) << b.created::int)) block (start),
         LATERAL (SELECT generate_series(greatest(first - start, 0)::int, (least(last, b.version) - start)::int)) event (n),
         LATERAL (SELECT b.created AND n % 2 = 1, (n >> b.created::int) + 1) part (is_creation, place)
$$;

-- The log with a row for each event. A condition on `version` uses no index; the two functions do.
CREATE VIEW events AS SELECT e.* FROM blocks b, events_in(b, NULL, NULL) e;

CREATE FUNCTION event_at(of_stream integer, wanted bigint) RETURNS SETOF events LANGUAGE sql STABLE AS $$
    SELECT e.*
    FROM (SELECT * FROM blocks WHERE stream = of_stream AND version >= wanted ORDER BY version LIMIT 1) b,
         events_in(b, wanted, wanted) e
$$;

CREATE FUNCTION events_between(of_stream integer, first bigint, last bigint) RETURNS SETOF events
LANGUAGE sql STABLE AS $$
    SELECT e.* FROM blocks b, events_in(b, first, last) e
    WHERE b.stream = of_stream AND b.version BETWEEN first
      AND coalesce((SELECT min(version) FROM blocks WHERE stream = of_stream AND version >= last), last)
$$;

-- Finds an order's events and a buyer's orders: a row for each element of `blocks.order_ids`.
CREATE TABLE order_index (
    stream   integer NOT NULL,
    order_id uuid NOT NULL,
    -- Of an event that the order has in the block.
    version  bigint NOT NULL,
    buyer_id text COLLATE "C"
);

CREATE INDEX order_index_by_order ON order_index (order_id);
-- A key of four bytes takes about half the time to insert that the text does.
CREATE INDEX order_index_by_buyer ON order_index (hashtext(buyer_id)) WHERE buyer_id IS NOT NULL;

CREATE FUNCTION index_entries(b blocks) RETURNS SETOF order_index LANGUAGE sql IMMUTABLE AS $$
    SELECT b.stream, unnest(b.order_ids),
           generate_series(b.version - ((cardinality(b.order_ids) - 1) << b.created::int), b.version, 1 << b.created::int),
           unnest(b.buyer_ids)
$$;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% on % is refused: the log is append-only', TG_OP, TG_TABLE_NAME;
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON blocks
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON order_index
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON streams
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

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

-- The write path. Every setting is local to the transaction, so a connection pooler cannot leak or
-- lose one. 1936026475 is "seck" in ASCII, and keeps these advisory locks apart from any other
-- program's. Times are answered as microseconds since 1970.

-- Waits for a stream's write lock, then reads its head and the clock.
CREATE FUNCTION lock_stream(wanted integer) RETURNS TABLE (version bigint, hash bytea, now bigint)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('lock_timeout', '1s', true),
            set_config('idle_in_transaction_session_timeout', '3s', true),
            set_config('tcp_user_timeout', '3s', true);
    PERFORM pg_advisory_xact_lock(1936026475, wanted);
    -- A statement of its own, so that the clock and the snapshot are from after the lock.
    RETURN QUERY SELECT s.version, s.hash, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint
                 FROM streams s WHERE s.stream = wanted;
END $$;

-- Appends to each stream that is not locked elsewhere and whose head is still `head_previous`, if
-- the clock is between `not_before` and `not_after`. Answers which streams it appended to.
-- The arrays of each prefix are the columns of one list of rows.
CREATE FUNCTION append(
    not_before timestamptz, not_after timestamptz,
    head_stream integer[], head_previous bytea[], head_version bigint[], head_hash bytea[],
    head_summary text[], head_sale text[], head_starts_at timestamptz[],
    head_updated_at timestamptz[], head_listed boolean[], head_due_at timestamptz[],
    -- The version before the append, to leave it to `index_orders`; otherwise NULL.
    head_indexed_to bigint[],
    block_stream integer[], block_version bigint[], block_at timestamptz[],
    block_schema_version smallint[], block_created boolean[], block_type text[], block_actor text[],
    block_data text[], block_hashes bytea[],
    -- A block's orders are a slice of `all_order_ids`, and its buyers are the lines of one text.
    block_first_order integer[], block_last_order integer[], block_buyers text[], all_order_ids uuid[],
    -- For an address or metadata, NULL leaves what is stored.
    detail_stream integer[], detail_order uuid[], detail_buyer text[], detail_address text[],
    detail_metadata text[],
    OUT appended integer[], OUT now bigint)
-- Planning these statements each time would cost more than running them.
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    wanted integer;
    locked integer[] := '{}';
    clock timestamptz;
BEGIN
    FOREACH wanted IN ARRAY head_stream LOOP
        IF pg_try_advisory_xact_lock(1936026475, wanted) THEN
            locked := locked || wanted;
        END IF;
    END LOOP;
    clock := clock_timestamp();
    now := extract(epoch FROM clock) * 1e6;
    IF clock < not_before OR clock > not_after THEN
        locked := '{}';
    END IF;
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;

    WITH moved AS (
        UPDATE streams s
        SET version = h.version, hash = h.hash, summary = h.summary::json, sale = h.sale,
            starts_at = h.starts_at, updated_at = h.updated_at, listed = h.listed,
            due_at = h.due_at, watch_from = 'epoch', indexed_to = coalesce(s.indexed_to, h.indexed_to)
        FROM (SELECT unnest(head_stream), unnest(head_previous), unnest(head_version), unnest(head_hash),
                     unnest(head_summary), unnest(head_sale), unnest(head_starts_at),
                     unnest(head_updated_at), unnest(head_listed), unnest(head_due_at), unnest(head_indexed_to))
             h (stream, previous, version, hash, summary, sale, starts_at, updated_at, listed, due_at, indexed_to)
        WHERE s.stream = h.stream AND s.hash = h.previous AND s.stream = ANY (locked)
        RETURNING s.stream, s.indexed_to),
    stored AS (
        INSERT INTO blocks AS block (stream, version, at, schema_version, created, type, actor, data, hashes, order_ids, buyer_ids)
        SELECT stream, version, at, schema_version, created, type, actor, data::json, hashes,
               all_order_ids[first:last], string_to_array(buyers, E'\n')
        FROM (SELECT unnest(block_stream), unnest(block_version), unnest(block_at), unnest(block_schema_version),
                     unnest(block_created), unnest(block_type), unnest(block_actor), unnest(block_data),
                     unnest(block_hashes), unnest(block_first_order), unnest(block_last_order), unnest(block_buyers))
             b (stream, version, at, schema_version, created, type, actor, data, hashes, first, last, buyers)
        WHERE stream IN (SELECT stream FROM moved)
        RETURNING block),
    indexed AS (
        INSERT INTO order_index
        SELECT entry.* FROM stored, index_entries(block) entry
        WHERE (block).stream IN (SELECT stream FROM moved WHERE indexed_to IS NULL))
    SELECT ARRAY(SELECT stream FROM moved) INTO appended;

    IF cardinality(detail_order) > 0 THEN
        INSERT INTO order_details AS stored (order_id, buyer_id, address, metadata)
        SELECT order_id, buyer_id, address::json, metadata::json
        FROM unnest(detail_stream, detail_order, detail_buyer, detail_address, detail_metadata)
             d (stream, order_id, buyer_id, address, metadata)
        WHERE stream = ANY (appended)
        ON CONFLICT (order_id) DO UPDATE
        SET address = coalesce(excluded.address, stored.address),
            metadata = coalesce(excluded.metadata, stored.metadata);
    END IF;
END $$;

-- Indexes the next 20,000 or so events that `append` left out, and answers whether more are left.
-- Appends wait only while the last thousand are indexed, or a busy head would never be reached.
CREATE FUNCTION index_orders(wanted integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    after bigint;
    through bigint;
BEGIN
    IF pg_try_advisory_xact_lock(1936026476, wanted) THEN
        PERFORM FROM streams WHERE stream = wanted AND version - indexed_to < 1000 FOR NO KEY UPDATE;
        SELECT indexed_to INTO after FROM streams WHERE stream = wanted;
        SELECT max(version) INTO through FROM blocks
        WHERE stream = wanted AND version > after AND version <= after + 20000;
    END IF;
    IF through IS NULL THEN
        RETURN false;
    END IF;
    INSERT INTO order_index SELECT entry.* FROM blocks b, index_entries(b) entry
    WHERE b.stream = wanted AND b.version > after AND b.version <= through;
    UPDATE streams SET indexed_to = nullif(through, version) WHERE stream = wanted
    RETURNING indexed_to INTO after;
    RETURN after IS NOT NULL;
END $$;

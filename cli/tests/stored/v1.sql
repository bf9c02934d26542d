-- A pg_dump in stored format 1: a sale with every event type, and a rush that is not yet indexed.
-- Never edit or regenerate it: every later release must open and verify it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.append(not_before timestamp with time zone, not_after timestamp with time zone, head_stream integer[], head_previous bytea[], head_version bigint[], head_hash bytea[], head_summary text[], head_sale text[], head_starts_at timestamp with time zone[], head_updated_at timestamp with time zone[], head_listed boolean[], head_due_at timestamp with time zone[], head_indexed_to bigint[], block_stream integer[], block_version bigint[], block_at timestamp with time zone[], block_schema_version smallint[], block_created boolean[], block_type text[], block_actor text[], block_data text[], block_hashes bytea[], block_first_order integer[], block_last_order integer[], block_buyers text[], all_order_ids uuid[], detail_stream integer[], detail_order uuid[], detail_buyer text[], detail_address text[], detail_metadata text[], OUT appended integer[], OUT now bigint) RETURNS record
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.blocks (
    version bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    stream integer NOT NULL,
    schema_version smallint NOT NULL,
    created boolean NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    actor text,
    data json NOT NULL,
    order_ids uuid[] NOT NULL,
    buyer_ids text[] NOT NULL COLLATE pg_catalog."C",
    hashes bytea NOT NULL
)
WITH (toast_tuple_target='8160');
CREATE FUNCTION public.events_in(b public.blocks, first bigint, last bigint) RETURNS TABLE(stream integer, version bigint, at timestamp with time zone, type text, schema_version smallint, actor text, order_id uuid, buyer_id text, data json, hash bytea)
    LANGUAGE sql IMMUTABLE
    AS $$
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
CREATE VIEW public.events AS
 SELECT e.stream,
    e.version,
    e.at,
    e.type,
    e.schema_version,
    e.actor,
    e.order_id,
    e.buyer_id,
    e.data,
    e.hash
   FROM public.blocks b,
    LATERAL public.events_in(b.*, NULL::bigint, NULL::bigint) e(stream, version, at, type, schema_version, actor, order_id, buyer_id, data, hash);
CREATE FUNCTION public.event_at(of_stream integer, wanted bigint) RETURNS SETOF public.events
    LANGUAGE sql STABLE
    AS $$
    SELECT e.*
    FROM (SELECT * FROM blocks WHERE stream = of_stream AND version >= wanted ORDER BY version LIMIT 1) b,
         events_in(b, wanted, wanted) e
$$;
CREATE FUNCTION public.events_between(of_stream integer, first bigint, last bigint) RETURNS SETOF public.events
    LANGUAGE sql STABLE
    AS $$
    SELECT e.* FROM blocks b, events_in(b, first, last) e
    WHERE b.stream = of_stream AND b.version BETWEEN first
      AND coalesce((SELECT min(version) FROM blocks WHERE stream = of_stream AND version >= last), last)
$$;
CREATE TABLE public.order_index (
    stream integer NOT NULL,
    order_id uuid NOT NULL,
    version bigint NOT NULL,
    buyer_id text COLLATE pg_catalog."C"
);
CREATE FUNCTION public.index_entries(b public.blocks) RETURNS SETOF public.order_index
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT b.stream, unnest(b.order_ids),
           generate_series(b.version - ((cardinality(b.order_ids) - 1) << b.created::int), b.version, 1 << b.created::int),
           unnest(b.buyer_ids)
$$;
CREATE FUNCTION public.index_orders(wanted integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
    after bigint;
    through bigint;
BEGIN
    IF pg_try_advisory_xact_lock(1936026476, wanted) THEN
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
CREATE FUNCTION public.lock_stream(wanted integer) RETURNS TABLE(version bigint, hash bytea, now bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM set_config('lock_timeout', '1s', true),
            set_config('idle_in_transaction_session_timeout', '3s', true),
            set_config('tcp_user_timeout', '3s', true);
    PERFORM pg_advisory_xact_lock(1936026475, wanted);
    -- A statement of its own, so that the clock and the snapshot are from after the lock.
    RETURN QUERY SELECT s.version, s.hash, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint
                 FROM streams s WHERE s.stream = wanted;
END $$;
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '% on % is refused: the log is append-only', TG_OP, TG_TABLE_NAME;
END $$;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.cursors (
    stream integer NOT NULL,
    relayed bigint DEFAULT 0 NOT NULL,
    notified bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.deliveries (
    id bigint NOT NULL,
    stream integer NOT NULL,
    version bigint NOT NULL,
    next_attempt_at timestamp with time zone,
    delivered_at timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL
);
ALTER TABLE public.deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.order_details (
    order_id uuid NOT NULL,
    buyer_id text NOT NULL COLLATE pg_catalog."C",
    address json,
    metadata json
);
CREATE TABLE public.streams (
    stream integer NOT NULL,
    offer_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    hash bytea NOT NULL,
    summary json NOT NULL,
    sale text COLLATE pg_catalog."C",
    starts_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    listed boolean NOT NULL,
    due_at timestamp with time zone,
    watch_from timestamp with time zone,
    indexed_to bigint
)
WITH (fillfactor='50');
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	schema	2027-01-02 13:44:08.345462+00	t	\\x0f58efee5a49a4fa07374f46e7cc61cbd54dc835fc672aabfdc7070eaf703727e184f8891fb3664b3ed250fb0cdbab51	19104610
\.
COPY public.blocks (version, at, stream, schema_version, created, type, actor, data, order_ids, buyer_ids, hashes) FROM stdin;
1	2027-01-02 13:44:09.824+00	1907619087	1	f	offer_created	admin	{"offer_id":"shoe","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":2}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":{"colour":"红"},"rehearsal":false}}	{}	{}	\\xac1fae0307c2f66c85d0ecb1abbc9b9da3d1394726a2a3a3232a8296f8dd9133
2	2027-01-02 13:44:09.862+00	1907619087	1	f	offer_approved	admin	{}	{}	{}	\\xcf230d17b66cdff77ba01a8a05556151bf3a1471cbd0e9047d02d667ae5146b8
3	2027-01-02 13:44:09.886+00	1907619087	1	f	offer_paused	admin	{}	{}	{}	\\xc60538da5662f77f2b010155c5afb8e6ed85d0463d891f2a55035a98a4dfc632
4	2027-01-02 13:44:09.909+00	1907619087	1	f	offer_resumed	admin	{}	{}	{}	\\x0a49500b69282c72de0c817be745e025bf193f31fdfc3f912bfe6920806d092c
6	2027-01-02 13:44:09.97+00	1907619087	1	t	order_reserved	\N	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T13:59:09.97Z","hold":false}	{01a2d6a4-bbdc-71b3-f50f-0653dde4dde0}	{ann}	\\x1e44f40661cbdc3b8b821a0af71a1ecb9592acd1538ff4c2d92d4a00ce552ffffd352cccae33e113514efc28f0ce072b963398545d95ef7b6bd7af65f9f77271
7	2027-01-02 13:44:09.994+00	1907619087	1	f	order_details_changed	buyer:ann	{}	{01a2d6a4-bbdc-71b3-f50f-0653dde4dde0}	{}	\\x04b042e7b106d7dfc35aaaae59314d27c1ce891390c43fe1bd888032402dd7b6
8	2027-01-02 13:44:10.018+00	1907619087	1	f	order_paid	payments	{"payment_id":"pay-1","amount":29900,"currency":"CNY"}	{01a2d6a4-bbdc-71b3-f50f-0653dde4dde0}	{}	\\x3944c62e58cb05a6d286b89dfa2ac1c761bb96d2ba2076aad5d7315385dce6fb
9	2027-01-02 13:44:10.041+00	1907619087	1	f	payment_refund_due	payments	{"payment":{"payment_id":"pay-2","amount":29900,"currency":"CNY"},"reason":"already_paid"}	{01a2d6a4-bbdc-71b3-f50f-0653dde4dde0}	{}	\\x168ea44a36b2aa87c9bcb16e0392c45f3ee8ffce7967e46214e0a7940095e0b7
10	2027-01-02 13:44:10.065+00	1907619087	1	f	payment_refunded	payments	{"refund_id":"refund-2","payment_id":"pay-2","restock":false}	{01a2d6a4-bbdc-71b3-f50f-0653dde4dde0}	{}	\\x329ba01d5b35cdbd8f06bf891702143fece20b9f673e859a4b9304457d3c396a
11	2027-01-02 13:44:10.127+00	1907619087	1	f	order_reserved	\N	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":2,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T13:59:10.127Z","hold":true}	{01a2d6a4-bc79-71b3-f50f-8de50492d83f}	{bo}	\\xe7aefce87bba227f1a232a2c533aa56345cf33cd3e5dc594a2c4fb9d39b2d25c
12	2027-01-02 13:44:10.15+00	1907619087	1	f	order_created	buyer:bo	{}	{01a2d6a4-bc79-71b3-f50f-8de50492d83f}	{}	\\xc0d9713f599c2eb45d48beae978dd73c574ac88f90aefbd1097120da8ab606c7
13	2027-01-02 13:44:10.173+00	1907619087	1	f	order_paid	payments	{"payment_id":"pay-3","amount":59800,"currency":"CNY"}	{01a2d6a4-bc79-71b3-f50f-8de50492d83f}	{}	\\x87c47eaac575bc9e9cec01852dfa3e6c1ad09c3201f9cfa937e6d64938b05327
14	2027-01-02 13:44:10.196+00	1907619087	1	f	order_refunded	payments	{"refund_id":"refund-3","payment_id":"pay-3","restock":true}	{01a2d6a4-bc79-71b3-f50f-8de50492d83f}	{}	\\x17367206cbc3f37ada9424844b27bd8a3a372cd0d8388b9862d6f08252358b33
15	2027-01-02 13:44:10.257+00	1907619087	1	f	order_reserved	\N	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T13:59:10.257Z","hold":true}	{01a2d6a4-bcfb-71b3-f50f-dd52ef64f43a}	{cy}	\\xfea53997c75a5a5d51ed0eb9bf0a058af3cc6953a8566429726a91ccf404b13c
16	2027-01-02 13:44:10.281+00	1907619087	1	f	order_cancelled	buyer:cy	{}	{01a2d6a4-bcfb-71b3-f50f-dd52ef64f43a}	{}	\\xe3416c9929326bc75414d8df8bc48dd01b2474421e9a31efa8e129138fe118c2
17	2027-01-02 13:44:10.304+00	1907619087	1	f	offer_edited	admin	{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false}	{}	{}	\\x559d5a3f3e9a5655e2ba8e3635c4586614bf7267c1d24efc50f2a1526d378bc8
18	2027-01-02 13:44:10.355+00	1907619087	1	f	order_reserved	\N	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T13:44:11.355Z","hold":true}	{01a2d6a4-bd5d-71b3-f50f-08a5a905f8ef}	{di}	\\xa5d484798e16a5dc797c9e2076c4ff99a2c944c74e9ed4b7208b5f46808ffca0
19	2027-01-02 13:44:10.378+00	1907619087	1	f	offer_closed	admin	{}	{}	{}	\\xb1205b2537a623ab2bf48344d503c2f3b4c0b773996554dccdb2b587a1bb9521
20	2027-01-02 13:44:11.384+00	1907619087	1	f	order_expired	worker	{}	{01a2d6a4-bd5d-71b3-f50f-08a5a905f8ef}	{}	\\xac6d085ed563d538b7ea1700387dcdc0a4de22807cd17e52fc561f64658a0cdb
21	2027-01-02 13:44:11.384+00	1907619087	1	f	offer_settled	worker	{"sold":1,"unsold":4}	{}	{}	\\x6b7772c9d5b58916922b16bc95ff4243caf716137aa91908f0b6a3b8957cac21
1	2027-01-02 13:44:13.449+00	1903107966	1	f	offer_created	admin	{"offer_id":"cap","terms":{"sale":null,"sku":"C","title":"Cap","image_url":null,"list_price":null,"price":900,"currency":"CNY","stock":30,"variants":[],"per_buyer_limit":1,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":null,"rehearsal":false}}	{}	{}	\\x55f15cdea104019dec077aebe5e452b7de46644f727a3b02a3db0c47737696e4
2	2027-01-02 13:44:13.474+00	1903107966	1	f	offer_approved	admin	{}	{}	{}	\\xa7676ac606a3f940d8b61eacf6ba6ab23de91608fe7c27454ccbb93d52e34d5d
4	2027-01-02 13:44:15.089+00	1903107966	1	t	order_reserved	\N	{"offer_id":"cap","sku":"C","title":"Cap","variant":null,"quantity":1,"unit_price":900,"currency":"CNY","expires_at":"2027-01-02T13:59:15.089Z","hold":false}	{01a2d6a4-ca4b-716f-1f7e-bc3176298462}	{fan-0}	\\xfbb5383867c282703445c5ca759c65720f7cac2ff2d2f3aae7d9a7beeb581f74511354d3f6a28fcd21ed02395331cf5fbfab0483aa0f8d8729768b2dde6adf18
50	2027-01-02 13:44:15.092+00	1903107966	1	t	order_reserved	\N	{"offer_id":"cap","sku":"C","title":"Cap","variant":null,"quantity":1,"unit_price":900,"currency":"CNY","expires_at":"2027-01-02T13:59:15.092Z","hold":false}	{01a2d6a4-cab9-716f-1f7e-3ca1827f5ebf,01a2d6a4-cae6-716f-1f7e-146c9639e2e7,01a2d6a4-cafc-716f-1f7e-c516e06ad725,01a2d6a4-ca77-716f-1f7e-374d218a432a,01a2d6a4-cb28-716f-1f7e-5247a80d7b18,01a2d6a4-cacf-716f-1f7e-9b40ae60beb1,01a2d6a4-cb7f-716f-1f7e-2784d20b9644,01a2d6a4-cc05-716f-1f7e-65353db5d46a,01a2d6a4-caa3-716f-1f7e-93c6953d4c6d,01a2d6a4-cc1c-716f-1f7e-567435bd924c,01a2d6a4-cb12-716f-1f7e-1ee404c00b59,01a2d6a4-cb69-716f-1f7e-92bddeefee3d,01a2d6a4-cb53-716f-1f7e-d12fb4bbe1ca,01a2d6a4-cbef-716f-1f7e-4e5b7b0bf18f,01a2d6a4-cc32-716f-1f7e-7ea272f8b3fc,01a2d6a4-cb3d-716f-1f7e-7b10d0b321dc,01a2d6a4-cc48-716f-1f7e-3efd7b8b406a,01a2d6a4-cbac-716f-1f7e-7bc7e72d43c9,01a2d6a4-ca8d-716f-1f7e-2fe8ebdd686b,01a2d6a4-cbc2-716f-1f7e-2368e8d6ce16,01a2d6a4-ca61-716f-1f7e-f182e0019a48,01a2d6a4-cb95-716f-1f7e-d4711fc41003,01a2d6a4-cbd9-716f-1f7e-26bbe45b3a0e}	{fan-5,fan-7,fan-8,fan-2,fan-10,fan-6,fan-14,fan-20,fan-4,fan-21,fan-9,fan-13,fan-12,fan-19,fan-22,fan-11,fan-23,fan-16,fan-3,fan-17,fan-1,fan-15,fan-18}	\\xb66db448e1e6bbe5980ea7302af063f909c7f179144323e00f5c97f5ce19bc5d9c2c5314d2d4bca32ffdad2604bab2f660a3d0f7988be0876f2eee08036ec6f096dbf1ef91fb425a50a4d2e0e0ca0b5c0b111b94f9a9657faaa762caf9c2f364989814c943a6be97c7ff4dc17da380637b4d187a20b95f25edd925a507329d993bef191d6baba49e5f461681f1392fcbe1e33f214ec237c63e45f800755b64a2539baaf56630aec21436dc0246347b37744461135d3929568f1339613469cdf16e14b827bc8ce784f3e0ad310036aec73000c204d46f4bf19dcc74f8d557222a5105ec1812b09171ee49ebc379a7f7e6fa356fff727a6ddb41f0d04d789c1f7b17f214521e30522283329dbbc4d78061634f2362f23324774cace4d2c7775da5fbce789b8b18bef6769f2ebc13a67608149507e7330a9cd9a7e20a1b2a79b9222e501cb0850802a401043924c9d4b4bc668758267228b988b1a6e08e34ed5753b38b2901157f22e12dcba5735221410f999ea64e981a50eeb95b7bb4fdebb0a882274d9812293dc9501edee370f78c07b55762fd6976fb6b1f411986d3c1f94d510b376ed3f086e9fba11f5a72dabd9fb9be08ea9434a021b85ce64170bf161198f9a569119059f18a10525d0ba93771e9d23081d9c46429c3555b950e480416dc80c7e7c31854def7584b1f7f0fe155d648f9076c748256f2af4fb5c0eaffeda6bf02fbdc776d351e228abb454eba072e1a58512e4cb20438d6f8124132a56e46ade88d54e247f3a4d2b7cf27d847aa0beeb0b03c963485b1d605499a733cb365668ab1bde7ad43a0a182d83b19ef58e5631362dcad8e6ba3b546cf57a5eed0dd1d9a44f385400d3e7c1c6b8a3a398721a9ebbb62736868fdc61cc42c0556fb15d6569d7eb1f569d9b029b5f84e1d939e01daa162a399d454a3a7a1d910e4f164f862fab86fe4d2b1b8d7b94b4ea925052d9147ba20f0e7d7e2417e4d6ae7a7d167ae669c2a24e75313503eb008a25f10cb077f92630221a602621c1fc8ae12d6030e6606dc8c1da0340ce5f479a5e2251d5e932a9b917eb72f52d59c2d636298429bd1f4dfc0408b072ef5934df891b33f7cf898d9f79b0fb395e60460b51cfa67477aabad242b4847cf5a6ca8ee63bc9dc9782038369bebfa33f183ab8dba5ebb5ba279fcffaf0dc2fb0f18f37abb525cb8501050a37547fb920be2ba05c8f1a16ec9da743a3d2517f358cb1a49825706d7468ecb8aff5f94d190c3a8a867402de89087844978b51465fa42e2a4fa279db6d995b94dfd8e7c1e69325f8b2cb77f0b16bdbbe2011fc1bbb84a0766d915a47c324bb3e72ea001468f06dcf4e2e68fc2e867a82c22025de124a86cfcf5b3ece961a4e3542d10addd5ec00ee5b0eec57c3e560ceaaaed6a2ba3cf2b0553527c9328772e3b9ee3273348af0e8e59ada64a633322999e3bddbc8d4c936094600d3afbaea59cfe9a18e266f7bbb55f89d56b63f996d282ba8fd235ad86c20b9c937b4721077f690e8046a29f2c6ce728a8e505689dc0c4628580669870b3f559d08b5b64c7c0435730fea703b0c06d2cebc166dc85d581ba750d44b7f29c8f7ff1cdbbde2747ddca27a4aae2920a0dd23f923df2501340bbc2794a836f34f48691d5276acd82970c919e808cb1724bed13b2e00a6eb44ada06f067891c743ebd2fd4ffff6f9207f3ac3063b321cdbb53c1428e49de6cefd3b77d4cdc3185a1937da7efb71f60428c5cb1c70eb20a1bd1b37d62f86d2e0432ba9e520a01777d371594ca4ad4499e561a51a262e5e82784d5e6bba8d9083262504fd103ba00fd555e894c1cedc64e8e5ddf4a6f22f2018992f4e88fdd95a99dd759201a52b2764e185b776fbec190709318219b6cb640a7ebf91c40db4257db09299c24c1f74deacc24046b3b5885b22ba3d0ba0bb2342295f8325e29c61cc63d1eb1e3170a7b21690bcc13f0b6811d3217525edf6d395669ba7e657f226d373c28a1031fe48d99ab3383475c3f91e0f422ae361e24ac939437fc84ad326819ced5409a0c1c55289b87db56564a0d75a39f4da862a4ba
\.
COPY public.cursors (stream, relayed, notified) FROM stdin;
1907619087	21	21
1903107966	2	2
\.
COPY public.deliveries (id, stream, version, next_attempt_at, delivered_at, failures, attempts) FROM stdin;
3	1907619087	9	\N	2027-01-02 13:44:10.142382+00	0	[{"at": "2027-01-02T13:44:10.14Z", "error": null, "status": 200}]
2	1907619087	8	\N	2027-01-02 13:44:10.143845+00	0	[{"at": "2027-01-02T13:44:10.141Z", "error": null, "status": 200}]
1	1907619087	6	\N	2027-01-02 13:44:10.143341+00	0	[{"at": "2027-01-02T13:44:10.14Z", "error": null, "status": 200}]
7	1907619087	16	\N	2027-01-02 13:44:10.389737+00	0	[{"at": "2027-01-02T13:44:10.388Z", "error": null, "status": 200}]
5	1907619087	13	\N	2027-01-02 13:44:10.390655+00	0	[{"at": "2027-01-02T13:44:10.388Z", "error": null, "status": 200}]
6	1907619087	14	\N	2027-01-02 13:44:10.390862+00	0	[{"at": "2027-01-02T13:44:10.388Z", "error": null, "status": 200}]
4	1907619087	12	\N	2027-01-02 13:44:10.391392+00	0	[{"at": "2027-01-02T13:44:10.388Z", "error": null, "status": 200}]
8	1907619087	20	\N	2027-01-02 13:44:11.637975+00	0	[{"at": "2027-01-02T13:44:11.636Z", "error": null, "status": 200}]
9	1907619087	21	\N	2027-01-02 13:44:11.638417+00	0	[{"at": "2027-01-02T13:44:11.636Z", "error": null, "status": 200}]
\.
COPY public.order_details (order_id, buyer_id, address, metadata) FROM stdin;
01a2d6a4-bbdc-71b3-f50f-0653dde4dde0	ann	{"city":"上海"}	null
\.
COPY public.order_index (stream, order_id, version, buyer_id) FROM stdin;
1907619087	01a2d6a4-bbdc-71b3-f50f-0653dde4dde0	6	ann
1907619087	01a2d6a4-bbdc-71b3-f50f-0653dde4dde0	7	\N
1907619087	01a2d6a4-bbdc-71b3-f50f-0653dde4dde0	8	\N
1907619087	01a2d6a4-bbdc-71b3-f50f-0653dde4dde0	9	\N
1907619087	01a2d6a4-bbdc-71b3-f50f-0653dde4dde0	10	\N
1907619087	01a2d6a4-bc79-71b3-f50f-8de50492d83f	11	bo
1907619087	01a2d6a4-bc79-71b3-f50f-8de50492d83f	12	\N
1907619087	01a2d6a4-bc79-71b3-f50f-8de50492d83f	13	\N
1907619087	01a2d6a4-bc79-71b3-f50f-8de50492d83f	14	\N
1907619087	01a2d6a4-bcfb-71b3-f50f-dd52ef64f43a	15	cy
1907619087	01a2d6a4-bcfb-71b3-f50f-dd52ef64f43a	16	\N
1907619087	01a2d6a4-bd5d-71b3-f50f-08a5a905f8ef	18	di
1907619087	01a2d6a4-bd5d-71b3-f50f-08a5a905f8ef	20	\N
1903107966	01a2d6a4-ca4b-716f-1f7e-bc3176298462	4	fan-0
\.
COPY public.streams (stream, offer_id, version, hash, summary, sale, starts_at, updated_at, listed, due_at, watch_from, indexed_to) FROM stdin;
1907619087	shoe	21	\\x6b7772c9d5b58916922b16bc95ff4243caf716137aa91908f0b6a3b8957cac21	{"id":"shoe","stream":1907619087,"version":21,"updated_at":"2027-01-02T13:44:11.384Z","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false},"price_revision":0,"approved":true,"paused":false,"closed_at":"2027-01-02T13:44:10.378Z","settled":true,"units":[{"held":0,"sold":1},{"held":0,"sold":0}],"orders":{"queued":0,"reserved":0,"awaiting_payment":0,"paid":1,"refunded":1,"cancelled":1,"expired":1},"refunds_due":0}	10am	2027-01-02 02:00:00+00	2027-01-02 13:44:11.384+00	f	\N	1970-01-01 00:00:00+00	\N
1903107966	cap	50	\\x939437fc84ad326819ced5409a0c1c55289b87db56564a0d75a39f4da862a4ba	{"id":"cap","stream":1903107966,"version":50,"updated_at":"2027-01-02T13:44:15.092Z","terms":{"sale":null,"sku":"C","title":"Cap","image_url":null,"list_price":null,"price":900,"currency":"CNY","stock":30,"variants":[],"per_buyer_limit":1,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":null,"rehearsal":false},"price_revision":0,"approved":true,"paused":false,"closed_at":null,"settled":false,"units":[{"held":24,"sold":0}],"orders":{"queued":0,"awaiting_payment":24},"refunds_due":0}	\N	2027-01-02 02:00:00+00	2027-01-02 13:44:15.092+00	t	2027-01-02 13:59:15.089+00	1970-01-01 00:00:00+00	4
\.
SELECT pg_catalog.setval('public.deliveries_id_seq', 9, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_pkey PRIMARY KEY (stream, version);
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (stream);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.order_details
    ADD CONSTRAINT order_details_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_offer_id_key UNIQUE (offer_id);
ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (stream);
CREATE INDEX blocks_by_type ON public.blocks USING btree (stream, type, version) WHERE ((type <> 'order_reserved'::text) AND (type <> 'order_created'::text));
CREATE INDEX deliveries_by_stream ON public.deliveries USING btree (stream, id);
CREATE INDEX deliveries_due ON public.deliveries USING btree (next_attempt_at) WHERE (next_attempt_at IS NOT NULL);
CREATE INDEX deliveries_failed ON public.deliveries USING btree (id) WHERE ((next_attempt_at IS NULL) AND (delivered_at IS NULL));
CREATE INDEX order_details_by_buyer ON public.order_details USING btree (buyer_id);
CREATE INDEX order_index_by_buyer ON public.order_index USING btree (hashtext(buyer_id)) WHERE (buyer_id IS NOT NULL);
CREATE INDEX order_index_by_order ON public.order_index USING btree (order_id);
CREATE INDEX streams_by_sale ON public.streams USING btree (sale, starts_at, offer_id) WHERE (sale IS NOT NULL);
CREATE INDEX streams_by_start ON public.streams USING btree (starts_at, offer_id);
CREATE INDEX streams_listed ON public.streams USING btree (stream) WHERE listed;
CREATE INDEX streams_unindexed ON public.streams USING btree (stream) WHERE (indexed_to IS NOT NULL);
CREATE INDEX streams_watched ON public.streams USING btree (watch_from) WHERE (watch_from IS NOT NULL);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.blocks FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.order_index FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON public.streams FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_stream_fkey FOREIGN KEY (stream) REFERENCES public.streams(stream);

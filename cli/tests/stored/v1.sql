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
1	schema	2027-01-02 13:49:04.78196+00	t	\\x7d08aa6da0f7157197f215c10bd17e11685702c134cf8c517ce67141396bbf23f3ff9316f7a3e5290c417bc329e0dbd5	17140752
\.
COPY public.blocks (version, at, stream, schema_version, created, type, actor, data, order_ids, buyer_ids, hashes) FROM stdin;
1	2027-01-02 13:49:06.265+00	824980607	1	f	offer_created	admin	{"offer_id":"shoe","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":2}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":{"colour":"红"},"rehearsal":false}}	{}	{}	\\x33f105cef865f9c5b0886733858dd4c836657a73a69b4f9c9442c2bdc35415ca
2	2027-01-02 13:49:06.305+00	824980607	1	f	offer_approved	admin	{}	{}	{}	\\xc12190bbee2ffb69e3ffa2ae57765b0a9ef5abce34f673d7b326dc45be08f6c4
3	2027-01-02 13:49:06.339+00	824980607	1	f	offer_paused	admin	{}	{}	{}	\\x7eb4bb6e63451b3a4534dfb5ced7cf2b4e1a9ced5be62282e0af9db29025f6c1
4	2027-01-02 13:49:06.364+00	824980607	1	f	offer_resumed	admin	{}	{}	{}	\\xfed07d0a8422fe30fdd8ab270472abf47855ffd09ee57f1941e03d3494122e37
6	2027-01-02 13:49:06.43+00	824980607	1	t	order_reserved	\N	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T14:04:06.43Z","hold":false}	{01a2d6a9-41e8-312c-347f-808cc012d6aa}	{ann}	\\x66f18ea62728d32a1b7eebbc59b2f535649af5ef5173375ddf92c902bfd69205e998deb9747e219cc81cb089c0d8aff8ed1eb23da1df327244a295309d23027d
7	2027-01-02 13:49:06.456+00	824980607	1	f	order_details_changed	buyer:ann	{}	{01a2d6a9-41e8-312c-347f-808cc012d6aa}	{}	\\xb259056296292f1de24e5657d521fde8ba7f5fc446e194b3b89393661c40d8ae
8	2027-01-02 13:49:06.481+00	824980607	1	f	order_paid	payments	{"payment_id":"pay-1","amount":29900,"currency":"CNY"}	{01a2d6a9-41e8-312c-347f-808cc012d6aa}	{}	\\x5e4455b0adc6f88b4e43982f6eac649cab84fce0a42d611b693e5ab59cba994f
9	2027-01-02 13:49:06.505+00	824980607	1	f	payment_refund_due	payments	{"payment":{"payment_id":"pay-2","amount":29900,"currency":"CNY"},"reason":"already_paid"}	{01a2d6a9-41e8-312c-347f-808cc012d6aa}	{}	\\x514c679d4f4ea993feee2535af23f1c5b5a2dd3ea43224418ac2dffb50f43962
10	2027-01-02 13:49:06.53+00	824980607	1	f	payment_refunded	payments	{"refund_id":"refund-2","payment_id":"pay-2","restock":false}	{01a2d6a9-41e8-312c-347f-808cc012d6aa}	{}	\\xffcc15ce4c11b63e51d151e25603d77ca687588cbdaff45336ed7dedae8976a8
11	2027-01-02 13:49:06.59+00	824980607	1	f	order_reserved	\N	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":2,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T14:04:06.59Z","hold":true}	{01a2d6a9-4288-312c-347f-c9ca4c3a2f5b}	{bo}	\\x76af370f7857242d542a0e28355f8ccb08d7d7bacf2d7ca265493a7345cb0a52
12	2027-01-02 13:49:06.616+00	824980607	1	f	order_created	buyer:bo	{}	{01a2d6a9-4288-312c-347f-c9ca4c3a2f5b}	{}	\\x8a331cd9ee6376527b27b35e4274744aeb3648bf66abb51d1050c877dbb6a785
13	2027-01-02 13:49:06.64+00	824980607	1	f	order_paid	payments	{"payment_id":"pay-3","amount":59800,"currency":"CNY"}	{01a2d6a9-4288-312c-347f-c9ca4c3a2f5b}	{}	\\x463e876b9dc35d643322862ccbda4dda4c9ae93a163f0166ccbb2a8aa2db2793
14	2027-01-02 13:49:06.665+00	824980607	1	f	order_refunded	payments	{"refund_id":"refund-3","payment_id":"pay-3","restock":true}	{01a2d6a9-4288-312c-347f-c9ca4c3a2f5b}	{}	\\xc5b2858f38e3709e1b6ab142d1dd1aa7e0653f4b10c769f346fba3fe837cb64e
15	2027-01-02 13:49:06.719+00	824980607	1	f	order_reserved	\N	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T14:04:06.719Z","hold":true}	{01a2d6a9-4309-312c-347f-245735e48b21}	{cy}	\\xbf9902db704ca9413143ae85cfac25ea0fbae4ba824d959399b3e9d4a98fab12
16	2027-01-02 13:49:06.742+00	824980607	1	f	order_cancelled	buyer:cy	{}	{01a2d6a9-4309-312c-347f-245735e48b21}	{}	\\xdf686f7e5bd0df2780c0b5e2a1dab43953700e55515ce7460f3a190040dee694
17	2027-01-02 13:49:06.766+00	824980607	1	f	offer_edited	admin	{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false}	{}	{}	\\x23ee22ca83b41b5cda65a7b30b11baa733640c6628d2709d417df934a5a4871c
18	2027-01-02 13:49:06.819+00	824980607	1	f	order_reserved	\N	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T13:49:07.819Z","hold":true}	{01a2d6a9-436c-312c-347f-ff3e4291f7e6}	{di}	\\xfbf731a993501d2303ba0d457d9c1b8f8a4b9d3f22b42282533174647ecf2447
19	2027-01-02 13:49:06.842+00	824980607	1	f	offer_closed	admin	{}	{}	{}	\\x72af0fc6ef72e68e2d7579ec762167283776a4b7dee3ba92219e4f6247429b73
20	2027-01-02 13:49:08.062+00	824980607	1	f	order_expired	worker	{}	{01a2d6a9-436c-312c-347f-ff3e4291f7e6}	{}	\\x006cce88e1d204cbbb638befc362fbea58646fa23239326a2ba1b88476dc6fed
21	2027-01-02 13:49:08.062+00	824980607	1	f	offer_settled	worker	{"sold":1,"unsold":4}	{}	{}	\\x901fe12e335030de7cd232cd93f8b6683a30678f6b715c006bc4076150087a9c
1	2027-01-02 13:49:09.91+00	768400707	1	f	offer_created	admin	{"offer_id":"cap","terms":{"sale":null,"sku":"C","title":"Cap","image_url":null,"list_price":null,"price":900,"currency":"CNY","stock":30,"variants":[],"per_buyer_limit":1,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":null,"rehearsal":false}}	{}	{}	\\x74d00cdd104b0437de223241c5cb878f7ebd27fe07dda89145d7abeb9485e7c2
2	2027-01-02 13:49:09.936+00	768400707	1	f	offer_approved	admin	{}	{}	{}	\\x7fc91309410bddfdee2e87f4c59e1f3aa40409f5b184ad6c4bbc07b42ac86967
4	2027-01-02 13:49:11.662+00	768400707	1	t	order_reserved	\N	{"offer_id":"cap","sku":"C","title":"Cap","variant":null,"quantity":1,"unit_price":900,"currency":"CNY","expires_at":"2027-01-02T14:04:11.662Z","hold":false}	{01a2d6a9-50cc-2dcc-dd43-8c186773331f}	{fan-0}	\\x3cd689bd614becf1b39dd9eb3647f53370e624f6d60744c7ba9d4f0aef68f2777c0690c1ea79be6f6347ff5a3d28919fefe636f49e0f6517e207401de440149e
50	2027-01-02 13:49:11.666+00	768400707	1	t	order_reserved	\N	{"offer_id":"cap","sku":"C","title":"Cap","variant":null,"quantity":1,"unit_price":900,"currency":"CNY","expires_at":"2027-01-02T14:04:11.666Z","hold":false}	{01a2d6a9-50f7-2dcc-dd43-8c2068f8c2ba,01a2d6a9-50e2-2dcc-dd43-d9dd7b5e3f92,01a2d6a9-5124-2dcc-dd43-e544e97b3453,01a2d6a9-51d4-2dcc-dd43-06f7cbbad108,01a2d6a9-51bf-2dcc-dd43-bfa942dd1665,01a2d6a9-526f-2dcc-dd43-a0b41abf3a67,01a2d6a9-513a-2dcc-dd43-15f9fe151d86,01a2d6a9-5193-2dcc-dd43-691f3bde0197,01a2d6a9-510e-2dcc-dd43-0363291676ad,01a2d6a9-5150-2dcc-dd43-89e893e75b74,01a2d6a9-522d-2dcc-dd43-d2da92e262e1,01a2d6a9-5243-2dcc-dd43-0ad3b9e2d1d8,01a2d6a9-517d-2dcc-dd43-18db8cb4bb81,01a2d6a9-52b1-2dcc-dd43-b5a2d4170c27,01a2d6a9-52c8-2dcc-dd43-79658b94a149,01a2d6a9-51a9-2dcc-dd43-0f1213c46739,01a2d6a9-51ea-2dcc-dd43-15f80c8f9313,01a2d6a9-5285-2dcc-dd43-5cdc4cf8e7dd,01a2d6a9-5166-2dcc-dd43-607b5f032757,01a2d6a9-5201-2dcc-dd43-ecc3cf34d022,01a2d6a9-5259-2dcc-dd43-827b5bc3b6f3,01a2d6a9-5217-2dcc-dd43-18bd277bf015,01a2d6a9-529b-2dcc-dd43-9ecfdd6ddecd}	{fan-2,fan-1,fan-4,fan-12,fan-11,fan-19,fan-5,fan-9,fan-3,fan-6,fan-16,fan-17,fan-8,fan-22,fan-23,fan-10,fan-13,fan-20,fan-7,fan-14,fan-18,fan-15,fan-21}	\\xdb3cf1de9fafc6bcc356b0b107bb5ea34c448e7fbd49d3de103d21234d8af84444e02afe517500ac83eb1cd1084d4b2ff3f3ba4e44fc78cc7d82e920331f8d722107a4aeff7784bb7e51784fd92661c461ed5d5e4eaa24f07c8092c5b59d8181985594dfd418d0015e004e83cb0969396f2c25415ef3f2e6bed28009dcad6f2d2a5ffe7ea7515c10969fade437bd461a80b6211947f533d5451c470381495e603f9e951f39aa480bd4d8e81a10a22804c81eaf369b1423c8e5dfb3558fce19df24095e5c434e93aefe36b2ac20f58879a2dbe1e2268c09cbe53a4167e44111d5db7d0883aaaeb0b2eb04aeaa0b6ff3ea9cfeaad0b4f13b21d8d086baede638f8782a0fc25c808fb3f3f1f01d3ecf8f220fff7ed4c990ab8b5a5ded7c32a1308eb0c38661c00d33ea58a07e1d67b6ac68b0364d2c4995590df282dc435141ed3294dd5be36eb7233a3830f3a1f60ed44b7c14bfcc407b6330bccf49106a135833c0f07a851a1786360167c13b49b1416b0c29e7e3d70b98f0c905f4bb2a85aff66a3015dd260f88f8499fd93d9f28d3a8d44d1294dd7dc4653150fc599f1eed1f97e9f20fae225889d59b96c350337b3e7cfd1e06ad441530e053c8dd4095c274f06f758d14a7984a2d3cdfa6d109a582872bc91a6d9c4cad6fc01791dc3bb3c26e6693e95c28f4d9f731746943f7029c10eea1f5fb211d45df0eb0d3eeeeccecac082c530dff43e35342e2d4035cc41d12e1530e18a13e13393fea2760ca546b63cd0a566119cee3c693fcf137c05313ef270db931d8d28d03a9c853f910ca8c5fc2307dd2ff5d0bcc7bc9722b9bb1a2cffb75f08eadd09121d7c9e13b8c8f481f81b6d6b882036c81abaf49dd1382e44ca78c7b357984aff77ca81b964f291982165ccf2ced34916cab3386866b779c361a8d59706191126e470576feb5d8040103505f8d05982c999a7fa8f269c17ebf21a6b5da4e190d9a8501643030be89c2562d4464e2c84198383030325ba3b583a4fdf0fe41601786d75e20a6a60166a0b700f9d1beeb06795dbcc92501b0566ff7bd4e9eb250a5736d32f3e0c8b3046f183890b6810668a5784518935ae6ce22c8a3d45c2b8c0b6d69a6dac56e61273eb8949ddab5c9418040640ec70cce82dc16580159d496390b7ca3690dae34b3d5a22d5c6ddcd6e2c6bda7fc6a2d04da4b49f75cd09e28042f3472d330074785c9703f443bb26bb9360dfc318e76f3c2b40b1ac480f651dc9c42301b1f7bef7cdd6b4de0f44eaf7f4d1dfd5610597dcea1f2e0ff13b257052651837ff8320e8d9520b660a7cbd70ccab57ff74562b818f09b033e55d23e3426b2406c175c4fa507a0855f496027554a0930e73793f619f0157049a896ef0f529b314461e57adc36afc2f2d65d2f93dd17ef6bf127bac96e24437bcf1ba53204c9948c518672291f5dff49c62ebbb08a50cbe7fdfc432cd1c9580919256b32dc495ccd246f642b3942aa53a344a187091bd9f8e17448371682f74ff088b82d08cc41b92a9498d9c95699cddce66d20d683afce89e9009057d3a8dc9649cc911cf9ca19a747fbedb46848b0154c474c45231e8699bb4cec0584cbe86d259b4ea15bbd721f9f3666739d440caedb097ac4625582ed3921907ee5f8ab3e067e6cc00ff02824327ba017353bcd921c91a999cac976dcc7dbce7a85634eaf267d8715123c4ad15be048cd05f3ec062d0f3a733d536005b84db5b566b09e9664589d0821ec416200b6a0a3abca132f5d8913a16c05a87110d9a21ddcea1f4af5d39c172f93bfd18bf2ad807fa60a8d0c71526f97d8cfce7125387bfcdebf0c22142028bb17e8fa3cdb34eba5695d9f002e2a4b36eba3ea599027ed852ee2deff1ed7e36fd0271209ac7884f1a0abe6a627d36eeb055360357c7f05bf4be7fdbfd545905d7637fc20ab75b5407bb495b1890cd2587acefbb5d44d735817c3d40944786b192a8bee5724c8bd9bd1eb759d5e15895783cab17ec8739f413bed6212856386530fbad1ee0b477433871829c65d966b4462421903aa55010d93b3866aaf780de6d61cd52ccdff
\.
COPY public.cursors (stream, relayed, notified) FROM stdin;
824980607	21	21
768400707	2	2
\.
COPY public.deliveries (id, stream, version, next_attempt_at, delivered_at, failures, attempts) FROM stdin;
3	824980607	9	\N	2027-01-02 13:49:06.572649+00	0	[{"at": "2027-01-02T13:49:06.569Z", "error": null, "status": 200}]
1	824980607	6	\N	2027-01-02 13:49:06.574107+00	0	[{"at": "2027-01-02T13:49:06.569Z", "error": null, "status": 200}]
2	824980607	8	\N	2027-01-02 13:49:06.575865+00	0	[{"at": "2027-01-02T13:49:06.569Z", "error": null, "status": 200}]
7	824980607	16	\N	2027-01-02 13:49:07.06743+00	0	[{"at": "2027-01-02T13:49:07.065Z", "error": null, "status": 200}]
5	824980607	13	\N	2027-01-02 13:49:07.068391+00	0	[{"at": "2027-01-02T13:49:07.065Z", "error": null, "status": 200}]
6	824980607	14	\N	2027-01-02 13:49:07.069239+00	0	[{"at": "2027-01-02T13:49:07.066Z", "error": null, "status": 200}]
4	824980607	12	\N	2027-01-02 13:49:07.069239+00	0	[{"at": "2027-01-02T13:49:07.066Z", "error": null, "status": 200}]
8	824980607	20	\N	2027-01-02 13:49:08.316559+00	0	[{"at": "2027-01-02T13:49:08.314Z", "error": null, "status": 200}]
9	824980607	21	\N	2027-01-02 13:49:08.316989+00	0	[{"at": "2027-01-02T13:49:08.315Z", "error": null, "status": 200}]
\.
COPY public.order_details (order_id, buyer_id, address, metadata) FROM stdin;
01a2d6a9-41e8-312c-347f-808cc012d6aa	ann	{"city":"上海"}	null
\.
COPY public.order_index (stream, order_id, version, buyer_id) FROM stdin;
824980607	01a2d6a9-41e8-312c-347f-808cc012d6aa	6	ann
824980607	01a2d6a9-41e8-312c-347f-808cc012d6aa	7	\N
824980607	01a2d6a9-41e8-312c-347f-808cc012d6aa	8	\N
824980607	01a2d6a9-41e8-312c-347f-808cc012d6aa	9	\N
824980607	01a2d6a9-41e8-312c-347f-808cc012d6aa	10	\N
824980607	01a2d6a9-4288-312c-347f-c9ca4c3a2f5b	11	bo
824980607	01a2d6a9-4288-312c-347f-c9ca4c3a2f5b	12	\N
824980607	01a2d6a9-4288-312c-347f-c9ca4c3a2f5b	13	\N
824980607	01a2d6a9-4288-312c-347f-c9ca4c3a2f5b	14	\N
824980607	01a2d6a9-4309-312c-347f-245735e48b21	15	cy
824980607	01a2d6a9-4309-312c-347f-245735e48b21	16	\N
824980607	01a2d6a9-436c-312c-347f-ff3e4291f7e6	18	di
824980607	01a2d6a9-436c-312c-347f-ff3e4291f7e6	20	\N
768400707	01a2d6a9-50cc-2dcc-dd43-8c186773331f	4	fan-0
\.
COPY public.streams (stream, offer_id, version, hash, summary, sale, starts_at, updated_at, listed, due_at, watch_from, indexed_to) FROM stdin;
824980607	shoe	21	\\x901fe12e335030de7cd232cd93f8b6683a30678f6b715c006bc4076150087a9c	{"id":"shoe","stream":824980607,"version":21,"updated_at":"2027-01-02T13:49:08.062Z","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false},"price_revision":0,"approved":true,"paused":false,"closed_at":"2027-01-02T13:49:06.842Z","settled":true,"units":[{"held":0,"sold":1},{"held":0,"sold":0}],"orders":{"queued":0,"reserved":0,"awaiting_payment":0,"paid":1,"refunded":1,"cancelled":1,"expired":1},"refunds_due":0}	10am	2027-01-02 02:00:00+00	2027-01-02 13:49:08.062+00	f	\N	1970-01-01 00:00:00+00	\N
768400707	cap	50	\\x7433871829c65d966b4462421903aa55010d93b3866aaf780de6d61cd52ccdff	{"id":"cap","stream":768400707,"version":50,"updated_at":"2027-01-02T13:49:11.666Z","terms":{"sale":null,"sku":"C","title":"Cap","image_url":null,"list_price":null,"price":900,"currency":"CNY","stock":30,"variants":[],"per_buyer_limit":1,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":null,"rehearsal":false},"price_revision":0,"approved":true,"paused":false,"closed_at":null,"settled":false,"units":[{"held":24,"sold":0}],"orders":{"queued":0,"awaiting_payment":24},"refunds_due":0}	\N	2027-01-02 02:00:00+00	2027-01-02 13:49:11.666+00	t	2027-01-02 14:04:11.662+00	1970-01-01 00:00:00+00	4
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

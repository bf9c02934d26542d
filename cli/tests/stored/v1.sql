-- A pg_dump of one sale with every event type, in stored format 1. Never edit or regenerate it:
-- every later release must open and verify it.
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
CREATE FUNCTION public.lock_streams(wanted integer[], patient boolean) RETURNS TABLE(stream integer, version bigint, hash bytea, now_micros bigint)
    LANGUAGE plpgsql
    AS $$
DECLARE
    now_millis bigint;
BEGIN
    PERFORM set_config('lock_timeout', '1s', true),
            set_config('idle_in_transaction_session_timeout', '3s', true),
            set_config('tcp_user_timeout', '3s', true),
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
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '% on % is refused: the log is append-only', TG_OP, TG_TABLE_NAME;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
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
CREATE TABLE public.events (
    version bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    stream integer NOT NULL,
    schema_version smallint NOT NULL,
    order_id uuid,
    buyer_id text COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL,
    data json NOT NULL,
    hash bytea NOT NULL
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
    watch_from timestamp with time zone
)
WITH (fillfactor='50');
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	schema	2027-01-02 10:22:07.62799+00	t	\\x691c0d21c86552a2acb4b6be2fdd167370f1d908cffe59f36d73a6bf532d0b5f6a58ba233d594e3065b82eaeaf0ba73a	25956640
\.
COPY public.cursors (stream, relayed, notified) FROM stdin;
695103263	21	21
\.
COPY public.deliveries (id, stream, version, next_attempt_at, delivered_at, failures, attempts) FROM stdin;
1	695103263	6	\N	2027-01-02 10:22:09.421275+00	0	[{"at": "2027-01-02T10:22:09.419Z", "error": null, "status": 200}]
2	695103263	8	\N	2027-01-02 10:22:09.422627+00	0	[{"at": "2027-01-02T10:22:09.419Z", "error": null, "status": 200}]
3	695103263	9	\N	2027-01-02 10:22:09.424818+00	0	[{"at": "2027-01-02T10:22:09.419Z", "error": null, "status": 200}]
5	695103263	13	\N	2027-01-02 10:22:09.669801+00	0	[{"at": "2027-01-02T10:22:09.668Z", "error": null, "status": 200}]
4	695103263	12	\N	2027-01-02 10:22:09.670356+00	0	[{"at": "2027-01-02T10:22:09.668Z", "error": null, "status": 200}]
7	695103263	16	\N	2027-01-02 10:22:09.67121+00	0	[{"at": "2027-01-02T10:22:09.668Z", "error": null, "status": 200}]
6	695103263	14	\N	2027-01-02 10:22:09.67121+00	0	[{"at": "2027-01-02T10:22:09.668Z", "error": null, "status": 200}]
9	695103263	21	\N	2027-01-02 10:22:11.17217+00	0	[{"at": "2027-01-02T10:22:11.171Z", "error": null, "status": 200}]
8	695103263	20	\N	2027-01-02 10:22:11.172013+00	0	[{"at": "2027-01-02T10:22:11.17Z", "error": null, "status": 200}]
\.
COPY public.events (version, at, stream, schema_version, order_id, buyer_id, type, actor, data, hash) FROM stdin;
1	2027-01-02 10:22:09.104+00	695103263	1	\N	\N	offer_created	admin	{"offer_id":"shoe","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":2}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":{"colour":"红"},"rehearsal":false}}	\\x54a8e09fd05152f341c8281065f31d9866ca10cbd14d92dd51821ed4e3ab530d
2	2027-01-02 10:22:09.139+00	695103263	1	\N	\N	offer_approved	admin	{}	\\xc55022c0ad2bc5bc677e96b41013426f2d08f9c6f8b8776b028cdbdd060441f8
3	2027-01-02 10:22:09.164+00	695103263	1	\N	\N	offer_paused	admin	{}	\\x79cddbefaf8baf6ef86b12f6eacb65c1594b9401dfdef28a4f95a1e4aa42389e
4	2027-01-02 10:22:09.189+00	695103263	1	\N	\N	offer_resumed	admin	{}	\\x381d8659eb47fb0b61423344fee05b7fc210f2e57486fca4ef26518e29e38286
5	2027-01-02 10:22:09.247+00	695103263	1	01a2d5eb-c949-296e-6f1f-6c6f1664b55b	ann	order_reserved	buyer:ann	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T10:37:09.247Z","hold":false}	\\x59f89b35cde0f27764449bb8db9a1290741fc7d4bc6cd3cdb079e135cd10d518
6	2027-01-02 10:22:09.25+00	695103263	1	01a2d5eb-c949-296e-6f1f-6c6f1664b55b	\N	order_created	worker	{}	\\xb9f4afaa4deaa696f6cbbac2258fd662d83a70bf01bbdeeea403f7d34b1ad701
7	2027-01-02 10:22:09.271+00	695103263	1	01a2d5eb-c949-296e-6f1f-6c6f1664b55b	\N	order_details_changed	buyer:ann	{}	\\x5d06ca4ff42b0df3256e1e882a7fb4e822ecd47cdf312ee2cadc55a3b202e61a
8	2027-01-02 10:22:09.295+00	695103263	1	01a2d5eb-c949-296e-6f1f-6c6f1664b55b	\N	order_paid	payments	{"payment_id":"pay-1","amount":29900,"currency":"CNY"}	\\x34a0c5d17099018768594726807b43192dd75da3788a912634f42c983ea832e8
9	2027-01-02 10:22:09.317+00	695103263	1	01a2d5eb-c949-296e-6f1f-6c6f1664b55b	\N	payment_refund_due	payments	{"payment":{"payment_id":"pay-2","amount":29900,"currency":"CNY"},"reason":"already_paid"}	\\x5de9d6534db1f7ebdccc43e3f15be774252db06e82b83a8eec0ff75acfbde6da
10	2027-01-02 10:22:09.34+00	695103263	1	01a2d5eb-c949-296e-6f1f-6c6f1664b55b	\N	payment_refunded	payments	{"refund_id":"refund-2","payment_id":"pay-2","restock":false}	\\x000adf6a9ea3ca32ea01c8dd1f21ec4eacca2dcb29aabf5ef80403efc17a6fc8
11	2027-01-02 10:22:09.398+00	695103263	1	01a2d5eb-c9e0-296e-6f1f-5b25a47b270e	bo	order_reserved	buyer:bo	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":2,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T10:37:09.398Z","hold":true}	\\x64595ee5d8af3ddd81244ebe601de349d989524463334b67b41c2c7cf9046b50
12	2027-01-02 10:22:09.423+00	695103263	1	01a2d5eb-c9e0-296e-6f1f-5b25a47b270e	\N	order_created	buyer:bo	{}	\\xcd92bd36e14fe08e684d24beef8d3c051c19c86f79f1f0cbe8680f17ec125fe7
13	2027-01-02 10:22:09.447+00	695103263	1	01a2d5eb-c9e0-296e-6f1f-5b25a47b270e	\N	order_paid	payments	{"payment_id":"pay-3","amount":59800,"currency":"CNY"}	\\x91d30b0a166fa5b0a287a53c7d22d4d72995554e34022639eebf9dee1426204b
14	2027-01-02 10:22:09.47+00	695103263	1	01a2d5eb-c9e0-296e-6f1f-5b25a47b270e	\N	order_refunded	payments	{"refund_id":"refund-3","payment_id":"pay-3","restock":true}	\\xc0c85c156f844e84686722904931b2db284aed1f66908ed9894494c4bbda6022
15	2027-01-02 10:22:09.54+00	695103263	1	01a2d5eb-ca6e-296e-6f1f-7a8e09ee3f73	cy	order_reserved	buyer:cy	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T10:37:09.54Z","hold":true}	\\x6a38a1fad7b50690c816f46e122cba89a196b71f75c13d1d6deb528049d90998
16	2027-01-02 10:22:09.564+00	695103263	1	01a2d5eb-ca6e-296e-6f1f-7a8e09ee3f73	\N	order_cancelled	buyer:cy	{}	\\xa5d6c5361512ad3b2542ddd4564afd1b3f0259da9eeb0b4ad6609a54027d815e
17	2027-01-02 10:22:09.588+00	695103263	1	\N	\N	offer_edited	admin	{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false}	\\xb3489c682c09ebcca627c84d6ca1e75443f77add56695e9c01a860892c22f38b
18	2027-01-02 10:22:09.637+00	695103263	1	01a2d5eb-cad0-296e-6f1f-618f78c59a36	di	order_reserved	buyer:di	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T10:22:10.637Z","hold":true}	\\xcbf71075c4fc9fc8ca4415067e8e772f40c5185b7fe2dce0dd580bf9aefdbcb4
19	2027-01-02 10:22:09.661+00	695103263	1	\N	\N	offer_closed	admin	{}	\\x0304763907f3a6cf6da30821c886e8db2bbc7396533eaa4fe68d491113a5f4e9
20	2027-01-02 10:22:10.666+00	695103263	1	01a2d5eb-cad0-296e-6f1f-618f78c59a36	\N	order_expired	worker	{}	\\x02118425ee5aa664d39fc87dd296ac599add5eb24eb1453b8c3065e1a52f1b64
21	2027-01-02 10:22:10.666+00	695103263	1	\N	\N	offer_settled	worker	{"sold":1,"unsold":4}	\\x46783a95ce56325f597f0c6b37b5d7dbf189d8df73dc1c9346cb259bf73b2c4f
\.
COPY public.order_details (order_id, buyer_id, address, metadata) FROM stdin;
01a2d5eb-c949-296e-6f1f-6c6f1664b55b	ann	{"city":"上海"}	null
\.
COPY public.streams (stream, offer_id, version, hash, summary, sale, starts_at, updated_at, listed, due_at, watch_from) FROM stdin;
695103263	shoe	21	\\x46783a95ce56325f597f0c6b37b5d7dbf189d8df73dc1c9346cb259bf73b2c4f	{"id":"shoe","stream":695103263,"version":21,"updated_at":"2027-01-02T10:22:10.666Z","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false},"price_revision":0,"approved":true,"paused":false,"closed_at":"2027-01-02T10:22:09.661Z","settled":true,"units":[{"held":0,"sold":1},{"held":0,"sold":0}],"orders":{"queued":0,"reserved":0,"awaiting_payment":0,"paid":1,"refunded":1,"cancelled":1,"expired":1},"refunds_due":0}	10am	2027-01-02 02:00:00+00	2027-01-02 10:22:10.666+00	f	\N	1970-01-01 00:00:00+00
\.
SELECT pg_catalog.setval('public.deliveries_id_seq', 9, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (stream);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (stream, version);
ALTER TABLE ONLY public.order_details
    ADD CONSTRAINT order_details_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_offer_id_key UNIQUE (offer_id);
ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (stream);
CREATE INDEX deliveries_by_stream ON public.deliveries USING btree (stream, id);
CREATE INDEX deliveries_due ON public.deliveries USING btree (next_attempt_at) WHERE (next_attempt_at IS NOT NULL);
CREATE INDEX deliveries_failed ON public.deliveries USING btree (id) WHERE ((next_attempt_at IS NULL) AND (delivered_at IS NULL));
CREATE INDEX events_by_buyer ON public.events USING btree (buyer_id) WHERE (buyer_id IS NOT NULL);
CREATE INDEX events_by_order ON public.events USING btree (order_id) WHERE (order_id IS NOT NULL);
CREATE INDEX events_by_type ON public.events USING btree (stream, type, version) WHERE ((type <> 'order_reserved'::text) AND (type <> 'order_created'::text));
CREATE INDEX order_details_by_buyer ON public.order_details USING btree (buyer_id);
CREATE INDEX streams_by_sale ON public.streams USING btree (sale, starts_at, offer_id) WHERE (sale IS NOT NULL);
CREATE INDEX streams_by_start ON public.streams USING btree (starts_at, offer_id);
CREATE INDEX streams_listed ON public.streams USING btree (stream) WHERE listed;
CREATE INDEX streams_watched ON public.streams USING btree (watch_from) WHERE (watch_from IS NOT NULL);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON public.streams FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_stream_fkey FOREIGN KEY (stream) REFERENCES public.streams(stream);

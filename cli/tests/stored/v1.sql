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
1	schema	2027-01-02 11:03:41.039488+00	t	\\x59f0224a45f559763e3668b283d6863e6ce1d799e05a9baaefb4b21be62157f46af7f5bf3983afff2b63131b62e44cb5	13541566
\.
COPY public.cursors (stream, relayed, notified) FROM stdin;
518517121	21	21
\.
COPY public.deliveries (id, stream, version, next_attempt_at, delivered_at, failures, attempts) FROM stdin;
7	518517121	16	\N	2027-01-02 11:03:43.071782+00	0	[{"at": "2027-01-02T11:03:43.069Z", "error": null, "status": 200}]
5	518517121	13	\N	2027-01-02 11:03:43.072994+00	0	[{"at": "2027-01-02T11:03:43.07Z", "error": null, "status": 200}]
4	518517121	12	\N	2027-01-02 11:03:43.072994+00	0	[{"at": "2027-01-02T11:03:43.07Z", "error": null, "status": 200}]
6	518517121	14	\N	2027-01-02 11:03:43.072994+00	0	[{"at": "2027-01-02T11:03:43.07Z", "error": null, "status": 200}]
1	518517121	6	\N	2027-01-02 11:03:43.073569+00	0	[{"at": "2027-01-02T11:03:43.07Z", "error": null, "status": 200}]
2	518517121	8	\N	2027-01-02 11:03:43.074088+00	0	[{"at": "2027-01-02T11:03:43.07Z", "error": null, "status": 200}]
3	518517121	9	\N	2027-01-02 11:03:44.089356+00	0	[{"at": "2027-01-02T11:03:43.07Z", "error": null, "status": 200}]
9	518517121	21	\N	2027-01-02 11:03:44.568248+00	0	[{"at": "2027-01-02T11:03:44.566Z", "error": null, "status": 200}]
8	518517121	20	\N	2027-01-02 11:03:44.569232+00	0	[{"at": "2027-01-02T11:03:44.567Z", "error": null, "status": 200}]
\.
COPY public.events (version, at, stream, schema_version, order_id, buyer_id, type, actor, data, hash) FROM stdin;
1	2027-01-02 11:03:42.522+00	518517121	1	\N	\N	offer_created	admin	{"offer_id":"shoe","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":2}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":900,"metadata":{"colour":"红"},"rehearsal":false}}	\\xa77c18083c43f9e138a84211b12af3c4418cff197d720d6a542e0982f6f702a5
2	2027-01-02 11:03:42.559+00	518517121	1	\N	\N	offer_approved	admin	{}	\\x39daacf2b1298d4728a622cbd5b36667c144d4135479a90ea84291ab4a6e38c0
3	2027-01-02 11:03:42.584+00	518517121	1	\N	\N	offer_paused	admin	{}	\\xecc02462bda3face0aeb2adab126b262e80b9d3eae4948b4d3f94456e7139809
4	2027-01-02 11:03:42.609+00	518517121	1	\N	\N	offer_resumed	admin	{}	\\x04217f27fe5394a8a52f5f222789d6bff31948423a703088217bc0408e8ed42b
5	2027-01-02 11:03:42.675+00	518517121	1	01a2d611-d53d-1ee7-f181-92e8372d50db	ann	order_reserved	buyer:ann	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T11:18:42.675Z","hold":false}	\\xc22fc7b74052ac80985b1e41b51dbae841dd7f20ab086abd6fb9077df3db2e9c
6	2027-01-02 11:03:42.675+00	518517121	1	01a2d611-d53d-1ee7-f181-92e8372d50db	\N	order_created	worker	{}	\\x7e598a2d775629441103b0f621b81235260a2aeda3e143fc9d9fcd8389073052
7	2027-01-02 11:03:42.7+00	518517121	1	01a2d611-d53d-1ee7-f181-92e8372d50db	\N	order_details_changed	buyer:ann	{}	\\x0c1f9d77255423f7ff07fbcf75c949a6f0882261768247098f3db4951b8928c6
8	2027-01-02 11:03:42.725+00	518517121	1	01a2d611-d53d-1ee7-f181-92e8372d50db	\N	order_paid	payments	{"payment_id":"pay-1","amount":29900,"currency":"CNY"}	\\x6d292b2c528915d4f81be3700b937823f0b9fda1fd81b1ae99860b2bdab5c2bc
9	2027-01-02 11:03:42.749+00	518517121	1	01a2d611-d53d-1ee7-f181-92e8372d50db	\N	payment_refund_due	payments	{"payment":{"payment_id":"pay-2","amount":29900,"currency":"CNY"},"reason":"already_paid"}	\\xac97c814de4cd6fd2c40c0f18eae295eac15faa94fa313c8a6613d82da923cc9
10	2027-01-02 11:03:42.773+00	518517121	1	01a2d611-d53d-1ee7-f181-92e8372d50db	\N	payment_refunded	payments	{"refund_id":"refund-2","payment_id":"pay-2","restock":false}	\\xac992698fdb5756a3fd62c3330a3d412a70b1e43f334764544562fd51866d41c
11	2027-01-02 11:03:42.834+00	518517121	1	01a2d611-d5db-1ee7-f181-c5b6a18309c4	bo	order_reserved	buyer:bo	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":2,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T11:18:42.834Z","hold":true}	\\xc59fd237c50d3daf7620c1f32a7fcc6933d6814a907d580ed96426e35dbf7e72
12	2027-01-02 11:03:42.858+00	518517121	1	01a2d611-d5db-1ee7-f181-c5b6a18309c4	\N	order_created	buyer:bo	{}	\\x1b29632e90924aaffce3a950f69cbdc635089294bd39d74190b9cfb4a2390221
13	2027-01-02 11:03:42.881+00	518517121	1	01a2d611-d5db-1ee7-f181-c5b6a18309c4	\N	order_paid	payments	{"payment_id":"pay-3","amount":59800,"currency":"CNY"}	\\x41172cb242064f4fdcd01f2307db6851174a01e140f19ece71e1632f67d59d3f
14	2027-01-02 11:03:42.904+00	518517121	1	01a2d611-d5db-1ee7-f181-c5b6a18309c4	\N	order_refunded	payments	{"refund_id":"refund-3","payment_id":"pay-3","restock":true}	\\x60a046bd032f281a631b1be662cd7d95dd77629f7550c63b87142757229cbc13
15	2027-01-02 11:03:42.955+00	518517121	1	01a2d611-d655-1ee7-f181-5d6510d7d6a2	cy	order_reserved	buyer:cy	{"offer_id":"shoe","sku":"S-40","title":"Running shoe \\"Swift\\"","variant":"40","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T11:18:42.955Z","hold":true}	\\x6aa13b2d5e35710efc6fb8c0e8b4e20a3fb19b98a2767f78890df91311bdc447
16	2027-01-02 11:03:42.978+00	518517121	1	01a2d611-d655-1ee7-f181-5d6510d7d6a2	\N	order_cancelled	buyer:cy	{}	\\x9bbd3b1b4258a57edda8ec5d9ce60199e6a72b0c486000bd934bb2ea4f9eb9fd
17	2027-01-02 11:03:43.001+00	518517121	1	\N	\N	offer_edited	admin	{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false}	\\x914b00c326ebb12a8da09322fa8d50603febb06044b882d4ded477a3842750a0
18	2027-01-02 11:03:43.052+00	518517121	1	01a2d611-d6b6-1ee7-f181-e5a7c6962aea	di	order_reserved	buyer:di	{"offer_id":"shoe","sku":"S-41","title":"Running shoe \\"Swift\\"","variant":"41","quantity":1,"unit_price":29900,"currency":"CNY","expires_at":"2027-01-02T11:03:44.052Z","hold":true}	\\x0bf98aa2122e127f7bd0193d2afb30b6ec9ae0e95bf7d9108bacf504c21ca2a3
19	2027-01-02 11:03:43.075+00	518517121	1	\N	\N	offer_closed	admin	{}	\\xe33794afad5ef6736320e42fc08ca23ce6697153ad87578c334ecfc2ae877273
20	2027-01-02 11:03:44.064+00	518517121	1	01a2d611-d6b6-1ee7-f181-e5a7c6962aea	\N	order_expired	worker	{}	\\x58d6bdf53d1a71ed3db8c9b9e9295ad03c9c88be7723107ef699a828230885e6
21	2027-01-02 11:03:44.314+00	518517121	1	\N	\N	offer_settled	worker	{"sold":1,"unsold":4}	\\xee69864ebe1f741c7d1d24890da86f49616ff7c75e4aa1f490099f53257f295c
\.
COPY public.order_details (order_id, buyer_id, address, metadata) FROM stdin;
01a2d611-d53d-1ee7-f181-92e8372d50db	ann	{"city":"上海"}	null
\.
COPY public.streams (stream, offer_id, version, hash, summary, sale, starts_at, updated_at, listed, due_at, watch_from) FROM stdin;
518517121	shoe	21	\\xee69864ebe1f741c7d1d24890da86f49616ff7c75e4aa1f490099f53257f295c	{"id":"shoe","stream":518517121,"version":21,"updated_at":"2027-01-02T11:03:44.314Z","terms":{"sale":"10am","sku":"S","title":"Running shoe \\"Swift\\"","image_url":"https://shop.example/shoe.jpg","list_price":89900,"price":29900,"currency":"CNY","stock":null,"variants":[{"sku":"S-40","title":"40","stock":2},{"sku":"S-41","title":"41","stock":3}],"per_buyer_limit":2,"starts_at":"2027-01-02T02:00:00Z","ends_at":"2027-01-03T02:00:00Z","payment_window_seconds":1,"metadata":{"colour":"红"},"rehearsal":false},"price_revision":0,"approved":true,"paused":false,"closed_at":"2027-01-02T11:03:43.075Z","settled":true,"units":[{"held":0,"sold":1},{"held":0,"sold":0}],"orders":{"queued":0,"reserved":0,"awaiting_payment":0,"paid":1,"refunded":1,"cancelled":1,"expired":1},"refunds_due":0}	10am	2027-01-02 02:00:00+00	2027-01-02 11:03:44.314+00	f	\N	1970-01-01 00:00:00+00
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

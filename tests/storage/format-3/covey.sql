BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('a3459fac-f0f3-43ca-ab99-7bc00286b512','1',1798584323000,1798584323000,'covey');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('79f076abdd19a752db7267bfff2f9022',1,'run','{"finished_at":1798584324.2724175,"problem":null}',NULL,NULL,1798584324225,1798584324272,'portable_json','covey',1798584324000);
INSERT INTO "operation_outputs" VALUES('7d06cd315f894433b235ca2b5902a58a',1,'run','{"finished_at":1798584327.3575613,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,NULL,1798584324344,1798584327357,'portable_json','covey',1798584327000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('E708B463DDB5AB6983A1792E13FED350','jobs',NULL,1,NULL,NULL,1,0,2.0,1798584323000,1798584323111,'covey',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('38F5597627D577D869F758B9E1B72C69','short_jobs',NULL,1,NULL,NULL,1,0,2.0,1798584323000,1798584323116,'covey',NULL,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('79f076abdd19a752db7267bfff2f9022','{"namedArgs":{},"positionalArgs":[{"format":2,"id":"79f076abdd19a752db7267bfff2f9022","submission":"0498316ea1bf42b68ba0405d70840d43","endpoint":"cluster","fingerprint":"cluster:f1a3f3c12b249302d3e495f3e1818878e92c6eaecee8077f145ef933fd348342","created_at":1798584324.1646159,"request_id":"0c8a545b6f64ce81fda70e8039d6b27e","saves_model":false}]}',1798584324000);
INSERT INTO "workflow_input" VALUES('7d06cd315f894433b235ca2b5902a58a','{"namedArgs":{},"positionalArgs":[{"format":2,"id":"7d06cd315f894433b235ca2b5902a58a","submission":"7d06cd315f894433b235ca2b5902a58a","endpoint":"reduce","fingerprint":null,"created_at":1798584324.291285,"request_id":"4f3629b33c967763479f2d7edcea2e5b","saves_model":false}]}',1798584324000);
INSERT INTO "workflow_input" VALUES('fc8eb25dbe174f48971419dec007828f','{"namedArgs":{},"positionalArgs":[{"format":2,"id":"fc8eb25dbe174f48971419dec007828f","submission":"fc8eb25dbe174f48971419dec007828f","endpoint":"reduce","fingerprint":null,"created_at":1798584324.3326776,"request_id":"7d0784c0dc6a74a1b82508d7e324ab64","saves_model":false}]}',1798584324000);
INSERT INTO "workflow_input" VALUES('5a8094d2fad3434d99472f37c87e36e0','{"namedArgs":{},"positionalArgs":[{"format":2,"id":"5a8094d2fad3434d99472f37c87e36e0","submission":"5a8094d2fad3434d99472f37c87e36e0","endpoint":"reduce","fingerprint":null,"created_at":1798584332.5271544,"request_id":"a0d0ec60e0ebeb93443837826eb65351","saves_model":false}]}',1798584332000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('79f076abdd19a752db7267bfff2f9022','{"finished_at":1798584324.2724175,"problem":null}',NULL,1798584324000);
INSERT INTO "workflow_output" VALUES('7d06cd315f894433b235ca2b5902a58a','{"finished_at":1798584327.3575613,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,1798584327000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('79f076abdd19a752db7267bfff2f9022','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'4df8fc90635f4a4f815af2583b1bdb87',1798584324000,1798584324000,'1',NULL,NULL,NULL,1,'short_jobs',NULL,NULL,NULL,1798584324000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798584324000,'{"started_at": 1798584324.2367442, "fraction": 0.0, "stage": "preparing"}',NULL,NULL,0,'covey','4a1281c2-5e34-418f-b3c5-2017c15fd815',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7d06cd315f894433b235ca2b5902a58a','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'4df8fc90635f4a4f815af2583b1bdb87',1798584324000,1798584327000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798584324000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798584327000,'{"started_at": 1798584324.3490217, "fraction": 0.20000656292000002, "stage": "optimising"}',NULL,NULL,0,'covey','5669fdd9-c4a8-4b32-adaf-cf1789499ee0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('fc8eb25dbe174f48971419dec007828f','CANCELLED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798584324000,1798584324000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798584324000,'null',NULL,NULL,0,'covey','4992626b-0f0a-4256-9bb5-7b1b66f14174',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('5a8094d2fad3434d99472f37c87e36e0','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798584332000,1798584332000,'1',NULL,NULL,NULL,0,'short_jobs',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'covey','6f870014-43c9-4a63-9494-b0a71642c146',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
CREATE INDEX covey_jobs_by_status ON workflow_status (status, created_at);
CREATE INDEX covey_jobs_with_a_problem ON workflow_output (workflow_uuid) WHERE output NOT LIKE '%"problem":null}';
COMMIT;

BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('0d637b0c-c3e8-47de-9db3-a48456064cc5','1',1798702850000,1798702850000,'covey');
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
INSERT INTO "operation_outputs" VALUES('79f076abdd19a752db7267bfff2f9022',1,'run','{"finished_at":1798702851.6784673,"problem":null}',NULL,NULL,1798702851613,1798702851678,'portable_json','covey',1798702851000);
INSERT INTO "operation_outputs" VALUES('e92513e9e25c40fd83160d704d3339e9',1,'run','{"finished_at":1798702854.7925138,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,NULL,1798702851769,1798702854792,'portable_json','covey',1798702854000);
INSERT INTO "operation_outputs" VALUES('7da0d1b554804043b627ec26fc239be0',1,'run','{"finished_at":1798702855.0140991,"problem":null}',NULL,NULL,1798702854974,1798702855014,'portable_json','covey',1798702855000);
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
INSERT INTO "queues" VALUES('7670A373A5C277B809B676D8330054B0','jobs',NULL,1,NULL,NULL,1,0,2.0,1798702850000,1798702850274,'covey',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('291CDC22B990DB8E6BB17FF749C6D59E','short_jobs',NULL,1,NULL,NULL,1,0,2.0,1798702850000,1798702850284,'covey',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('79f076abdd19a752db7267bfff2f9022','{"namedArgs":{},"positionalArgs":[{"format":4,"id":"79f076abdd19a752db7267bfff2f9022","submission":"5816616798bf430e93463bdc2006d71d","endpoint":"cluster","fingerprint":"cluster:4c6447a271b2dbbecad0487d9b86b71c296e4c711d5e7d32179d96faf9620681","created_at":1798702851.5285907,"request_id":"54ed0b743305f4dd86e1a1587dee0530","fields":null,"caller":{"key_name":null,"workspace":"default","role":"write","sources":[]},"trace":{},"saves_model":false,"save_as":null,"has_source":false}]}',1798702851000);
INSERT INTO "workflow_input" VALUES('e92513e9e25c40fd83160d704d3339e9','{"namedArgs":{},"positionalArgs":[{"format":4,"id":"e92513e9e25c40fd83160d704d3339e9","submission":"e92513e9e25c40fd83160d704d3339e9","endpoint":"reduce","fingerprint":null,"created_at":1798702851.7131689,"request_id":"180fcb9b440e60fe67dfb14c6bb3a29e","fields":null,"caller":{"key_name":null,"workspace":"default","role":"write","sources":[]},"trace":{},"saves_model":false,"save_as":null,"has_source":false}]}',1798702851000);
INSERT INTO "workflow_input" VALUES('597418396c464d67bca8e6d1e638f860','{"namedArgs":{},"positionalArgs":[{"format":4,"id":"597418396c464d67bca8e6d1e638f860","submission":"597418396c464d67bca8e6d1e638f860","endpoint":"reduce","fingerprint":null,"created_at":1798702851.7556882,"request_id":"4d01d45d458ce553f030dd0fa41a5d62","fields":null,"caller":{"key_name":null,"workspace":"default","role":"write","sources":[]},"trace":{},"saves_model":false,"save_as":null,"has_source":false}]}',1798702851000);
INSERT INTO "workflow_input" VALUES('7da0d1b554804043b627ec26fc239be0','{"namedArgs":{},"positionalArgs":[{"format":4,"id":"7da0d1b554804043b627ec26fc239be0","submission":"7da0d1b554804043b627ec26fc239be0","endpoint":"predict","fingerprint":null,"created_at":1798702854.928107,"request_id":"d4793ad861089bf189a07cb8c3b5d7d2","fields":null,"caller":{"key_name":null,"workspace":"default","role":"write","sources":[]},"trace":{},"saves_model":false,"save_as":null,"has_source":false,"model":["rolled-back",1]}]}',1798702854000);
INSERT INTO "workflow_input" VALUES('0cce9338f1ab43c4a9f27b95533c9700','{"namedArgs":{},"positionalArgs":[{"format":4,"id":"0cce9338f1ab43c4a9f27b95533c9700","submission":"0cce9338f1ab43c4a9f27b95533c9700","endpoint":"reduce","fingerprint":null,"created_at":1798702862.2578604,"request_id":"94a67d2aee32cda1465c3f56797cb782","fields":null,"caller":{"key_name":null,"workspace":"default","role":"write","sources":[]},"trace":{},"saves_model":false,"save_as":null,"has_source":false}]}',1798702862000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('79f076abdd19a752db7267bfff2f9022','{"finished_at":1798702851.6784673,"problem":null}',NULL,1798702851000);
INSERT INTO "workflow_output" VALUES('e92513e9e25c40fd83160d704d3339e9','{"finished_at":1798702854.7925138,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,1798702854000);
INSERT INTO "workflow_output" VALUES('7da0d1b554804043b627ec26fc239be0','{"finished_at":1798702855.0140991,"problem":null}',NULL,1798702855000);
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
INSERT INTO "workflow_status" VALUES('79f076abdd19a752db7267bfff2f9022','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'3419725cd33c4fb496861376857d4c04',1798702851000,1798702851000,'1',NULL,NULL,NULL,1,'short_jobs',NULL,NULL,NULL,1798702851000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798702851000,'{"started_at": 1798702851.6246042, "fraction": 0.0, "stage": "preparing"}',NULL,NULL,0,'covey','5018980a-6848-4b81-9552-58b4ff37f20e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('e92513e9e25c40fd83160d704d3339e9','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'3419725cd33c4fb496861376857d4c04',1798702851000,1798702854000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798702851000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798702854000,'{"started_at": 1798702851.7807899, "fraction": 0.20000736476, "stage": "optimising"}',NULL,NULL,0,'covey','8dea2c25-cc6d-489b-a41a-4056e1705a65',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('597418396c464d67bca8e6d1e638f860','CANCELLED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798702851000,1798702851000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,2,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798702851000,'null',NULL,NULL,0,'covey','cda07095-c813-4fe7-ad3d-91519c0cc6cc',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7da0d1b554804043b627ec26fc239be0','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'3419725cd33c4fb496861376857d4c04',1798702854000,1798702855000,'1',NULL,NULL,NULL,1,'short_jobs',NULL,NULL,NULL,1798702854000,NULL,2,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798702855000,'{"started_at": 1798702854.9822276, "fraction": 0.0, "stage": "preparing"}',NULL,NULL,0,'covey','d8b668bc-a3c2-4334-a5a2-92b446da1aa8',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0cce9338f1ab43c4a9f27b95533c9700','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798702862000,1798702862000,'1',NULL,NULL,NULL,0,'short_jobs',NULL,NULL,NULL,NULL,NULL,3,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'covey','2519a86c-d49c-4594-9e03-4a1d0f4f1456',NULL,NULL,NULL,NULL,NULL);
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
CREATE INDEX covey_jobs_by_turn ON workflow_status (queue_name, priority);
CREATE INDEX covey_jobs_by_workspace ON workflow_status (authenticated_user, created_at);
CREATE INDEX covey_jobs_with_a_problem ON workflow_output (workflow_uuid) WHERE output NOT LIKE '%"problem":null}';
COMMIT;

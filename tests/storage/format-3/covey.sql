BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('2a44ee28-dcd5-4045-b32e-c92a23467380','1',1798606502000,1798606502000,'covey');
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
INSERT INTO "operation_outputs" VALUES('79f076abdd19a752db7267bfff2f9022',1,'run','{"finished_at":1798606504.2778819,"problem":null}',NULL,NULL,1798606504215,1798606504277,'portable_json','covey',1798606504000);
INSERT INTO "operation_outputs" VALUES('eaba5f1b5b9e4ad2b6c085cd419fda60',1,'run','{"finished_at":1798606507.3725858,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,NULL,1798606504362,1798606507372,'portable_json','covey',1798606507000);
INSERT INTO "operation_outputs" VALUES('d930a554d9ec46cb9be02780901ce7af',1,'run','{"finished_at":1798606507.6460745,"problem":null}',NULL,NULL,1798606507624,1798606507646,'portable_json','covey',1798606507000);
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
INSERT INTO "queues" VALUES('D50F3B0F54D92170CD246D8F6AC972E1','jobs',NULL,1,NULL,NULL,1,0,2.0,1798606502000,1798606502915,'covey',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('BAC45CCA6130456F8B8157B8E88130E6','short_jobs',NULL,1,NULL,NULL,1,0,2.0,1798606502000,1798606502922,'covey',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('79f076abdd19a752db7267bfff2f9022','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"79f076abdd19a752db7267bfff2f9022","submission":"d5616e8a27b3489faf814f355c086014","endpoint":"cluster","fingerprint":"cluster:55bd69fb3dab79dbebbcb335b738d560976ac4a8f872037775a22ae71219b62a","created_at":1798606504.1601267,"request_id":"b1dd16957f7c320c4743bda76a0fe18c","fields":null,"saves_model":false,"has_source":false}]}',1798606504000);
INSERT INTO "workflow_input" VALUES('eaba5f1b5b9e4ad2b6c085cd419fda60','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"eaba5f1b5b9e4ad2b6c085cd419fda60","submission":"eaba5f1b5b9e4ad2b6c085cd419fda60","endpoint":"reduce","fingerprint":null,"created_at":1798606504.300835,"request_id":"1b5a8171173fb82b7b2dd05a11e0b7a7","fields":null,"saves_model":false,"has_source":false}]}',1798606504000);
INSERT INTO "workflow_input" VALUES('5a92af89901b4b5ea87f71f867249e88','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"5a92af89901b4b5ea87f71f867249e88","submission":"5a92af89901b4b5ea87f71f867249e88","endpoint":"reduce","fingerprint":null,"created_at":1798606504.349062,"request_id":"a76b785e938b44edce8712cc546832ef","fields":null,"saves_model":false,"has_source":false}]}',1798606504000);
INSERT INTO "workflow_input" VALUES('d930a554d9ec46cb9be02780901ce7af','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"d930a554d9ec46cb9be02780901ce7af","submission":"d930a554d9ec46cb9be02780901ce7af","endpoint":"predict","fingerprint":null,"created_at":1798606507.5946615,"request_id":"33acd1eb7c23a5965fc1f83c1424d6ca","fields":null,"saves_model":false,"has_source":false,"model":["rolled-back",1]}]}',1798606507000);
INSERT INTO "workflow_input" VALUES('cd9a6236810e4f5e8e911b5ffa2926a4','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"cd9a6236810e4f5e8e911b5ffa2926a4","submission":"cd9a6236810e4f5e8e911b5ffa2926a4","endpoint":"reduce","fingerprint":null,"created_at":1798606513.5611336,"request_id":"6e23b6a5b51ec4823880e9be7fd067dc","fields":null,"saves_model":false,"has_source":false}]}',1798606513000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('79f076abdd19a752db7267bfff2f9022','{"finished_at":1798606504.2778819,"problem":null}',NULL,1798606504000);
INSERT INTO "workflow_output" VALUES('eaba5f1b5b9e4ad2b6c085cd419fda60','{"finished_at":1798606507.3725858,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,1798606507000);
INSERT INTO "workflow_output" VALUES('d930a554d9ec46cb9be02780901ce7af','{"finished_at":1798606507.6460745,"problem":null}',NULL,1798606507000);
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
INSERT INTO "workflow_status" VALUES('79f076abdd19a752db7267bfff2f9022','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'d9afa9e866324ae692b69b009b5ea7b3',1798606504000,1798606504000,'1',NULL,NULL,NULL,1,'short_jobs',NULL,NULL,NULL,1798606504000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798606504000,'{"started_at": 1798606504.230058, "fraction": 0.0, "stage": "preparing"}',NULL,NULL,0,'covey','ab4e08ed-f5bc-4175-a908-12b6606dae6b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('eaba5f1b5b9e4ad2b6c085cd419fda60','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'d9afa9e866324ae692b69b009b5ea7b3',1798606504000,1798606507000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798606504000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798606507000,'{"started_at": 1798606504.3675592, "fraction": 0.20000637416, "stage": "optimising"}',NULL,NULL,0,'covey','5812a6bf-6db0-4123-bfdd-499a40148067',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('5a92af89901b4b5ea87f71f867249e88','CANCELLED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798606504000,1798606504000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798606504000,'null',NULL,NULL,0,'covey','17d01a51-1255-4bfe-bdfd-c9a18557d9c5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('d930a554d9ec46cb9be02780901ce7af','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'d9afa9e866324ae692b69b009b5ea7b3',1798606507000,1798606507000,'1',NULL,NULL,NULL,1,'short_jobs',NULL,NULL,NULL,1798606507000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798606507000,'{"started_at": 1798606507.6331863, "fraction": 0.0, "stage": "preparing"}',NULL,NULL,0,'covey','2cd149f9-ec29-444c-b84f-f5bf0c1a9202',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('cd9a6236810e4f5e8e911b5ffa2926a4','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798606513000,1798606513000,'1',NULL,NULL,NULL,0,'short_jobs',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'covey','4f0b4efa-0fa4-4ff9-b380-b3896fce6bcd',NULL,NULL,NULL,NULL,NULL);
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

BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('5f08b27c-3003-4cef-9f34-2db3accc3d7e','1',1798602297000,1798602297000,'covey');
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
INSERT INTO "operation_outputs" VALUES('79f076abdd19a752db7267bfff2f9022',1,'run','{"finished_at":1798602299.2306612,"problem":null}',NULL,NULL,1798602299175,1798602299230,'portable_json','covey',1798602299000);
INSERT INTO "operation_outputs" VALUES('6e95b4abd6f640e1b1e3e97110dd4e78',1,'run','{"finished_at":1798602302.330078,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,NULL,1798602299312,1798602302330,'portable_json','covey',1798602302000);
INSERT INTO "operation_outputs" VALUES('69ead1fd3c22452c847c7c35633ac131',1,'run','{"finished_at":1798602302.480975,"problem":null}',NULL,NULL,1798602302460,1798602302481,'portable_json','covey',1798602302000);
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
INSERT INTO "queues" VALUES('6A94D112432096F59309C88A011D9A79','jobs',NULL,1,NULL,NULL,1,0,2.0,1798602297000,1798602297730,'covey',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('2CF15146FC7C5BB55C81557C2927C6CF','short_jobs',NULL,1,NULL,NULL,1,0,2.0,1798602297000,1798602297737,'covey',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('79f076abdd19a752db7267bfff2f9022','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"79f076abdd19a752db7267bfff2f9022","submission":"fb5440a6dd534bcb9c6b4feee8d3e766","endpoint":"cluster","fingerprint":"cluster:2a04552af53e59f538996d05d0b48cac0e5fc18b7d080eeaf4372b949cf3b68c","created_at":1798602299.1162713,"request_id":"f57840a3f5f76500899d4a605f77e2db","fields":null,"saves_model":false}]}',1798602299000);
INSERT INTO "workflow_input" VALUES('6e95b4abd6f640e1b1e3e97110dd4e78','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"6e95b4abd6f640e1b1e3e97110dd4e78","submission":"6e95b4abd6f640e1b1e3e97110dd4e78","endpoint":"reduce","fingerprint":null,"created_at":1798602299.2461624,"request_id":"fe800fcb87c61e2985c07c9bb90a8f38","fields":null,"saves_model":false}]}',1798602299000);
INSERT INTO "workflow_input" VALUES('198bc1f0c4e149749f86044b8af5851e','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"198bc1f0c4e149749f86044b8af5851e","submission":"198bc1f0c4e149749f86044b8af5851e","endpoint":"reduce","fingerprint":null,"created_at":1798602299.2964017,"request_id":"a5d7ed99ed72d8bf967f7fde872517ff","fields":null,"saves_model":false}]}',1798602299000);
INSERT INTO "workflow_input" VALUES('69ead1fd3c22452c847c7c35633ac131','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"69ead1fd3c22452c847c7c35633ac131","submission":"69ead1fd3c22452c847c7c35633ac131","endpoint":"predict","fingerprint":null,"created_at":1798602302.4055932,"request_id":"bc9fb63b673d3ee6225641266272b938","fields":null,"saves_model":false,"model":["rolled-back",1]}]}',1798602302000);
INSERT INTO "workflow_input" VALUES('911797ecba02483582f04cf0aa21b1eb','{"namedArgs":{},"positionalArgs":[{"format":3,"id":"911797ecba02483582f04cf0aa21b1eb","submission":"911797ecba02483582f04cf0aa21b1eb","endpoint":"reduce","fingerprint":null,"created_at":1798602307.7602255,"request_id":"92583c9891089f7ac64561f19f183dd5","fields":null,"saves_model":false}]}',1798602307000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('79f076abdd19a752db7267bfff2f9022','{"finished_at":1798602299.2306612,"problem":null}',NULL,1798602299000);
INSERT INTO "workflow_output" VALUES('6e95b4abd6f640e1b1e3e97110dd4e78','{"finished_at":1798602302.330078,"problem":{"type":"about:blank","title":"Gateway Timeout","status":504,"code":"timed_out","detail":"The work was stopped after 3 s (COVEY_JOB_TIMEOUT_S). Send fewer rows, or raise the limit.","errors":[]}}',NULL,1798602302000);
INSERT INTO "workflow_output" VALUES('69ead1fd3c22452c847c7c35633ac131','{"finished_at":1798602302.480975,"problem":null}',NULL,1798602302000);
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
INSERT INTO "workflow_status" VALUES('79f076abdd19a752db7267bfff2f9022','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'f105843513c642b793514567bcbd3351',1798602299000,1798602299000,'1',NULL,NULL,NULL,1,'short_jobs',NULL,NULL,NULL,1798602299000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798602299000,'{"started_at": 1798602299.1836553, "fraction": 0.0, "stage": "preparing"}',NULL,NULL,0,'covey','f2d4ac70-58b7-4b25-b4d0-638059e987b5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('6e95b4abd6f640e1b1e3e97110dd4e78','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'f105843513c642b793514567bcbd3351',1798602299000,1798602302000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798602299000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798602302000,'{"started_at": 1798602299.3193216, "fraction": 0.20000712686000002, "stage": "optimising"}',NULL,NULL,0,'covey','519c44c5-ad9d-4aee-85c9-8978739aca2d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('198bc1f0c4e149749f86044b8af5851e','CANCELLED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798602299000,1798602299000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798602299000,'null',NULL,NULL,0,'covey','3453ec79-cc84-4afa-8299-252d30e5cf3d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('69ead1fd3c22452c847c7c35633ac131','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'f105843513c642b793514567bcbd3351',1798602302000,1798602302000,'1',NULL,NULL,NULL,1,'short_jobs',NULL,NULL,NULL,1798602302000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798602302000,'{"started_at": 1798602302.4664423, "fraction": 0.0, "stage": "preparing"}',NULL,NULL,0,'covey','1628104e-296b-43e1-95cd-40d24784ebd4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('911797ecba02483582f04cf0aa21b1eb','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798602307000,1798602307000,'1',NULL,NULL,NULL,0,'short_jobs',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'covey','0f9c66e7-c421-4f41-813e-81b0f217ea10',NULL,NULL,NULL,NULL,NULL);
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

BEGIN TRANSACTION;
CREATE TABLE ol_ext_changes (
	slot INTEGER NOT NULL, 
	total BIGINT NOT NULL, 
	PRIMARY KEY (slot)
);
INSERT INTO "ol_ext_changes" VALUES(56,1);
CREATE TABLE ol_ext_damage (
	file BIGINT NOT NULL, 
	began BIGINT NOT NULL, 
	ended BIGINT NOT NULL, 
	number BIGINT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (file, began, ended, number)
);
CREATE TABLE ol_ext_events (
	id VARCHAR(32) NOT NULL, 
	body TEXT NOT NULL, 
	datasets VARCHAR(32) NOT NULL, 
	details VARCHAR(32) NOT NULL, 
	run BIGINT NOT NULL, 
	moment BIGINT NOT NULL, 
	kind BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "ol_ext_events" VALUES('089eece444ba9fe4007b0f5e8910562a','{"eventType":"COMPLETE","eventTime":"2026-03-04T02:00:00+00:00","producer":"urn:tests","run":{"runId":"98fc1f65-39f1-5778-b90d-4c15fee04b6e","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_3"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"439922dc-aeec-5626-af83-b88662f2c532"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 3"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',6997938741340294319,1772589600000000,2055883810276933915);
INSERT INTO "ol_ext_events" VALUES('115e8a4cfea6c7e28d8c620e69f2bce1','{"eventType":"COMPLETE","eventTime":"2026-03-01T01:00:00+00:00","producer":"urn:tests","run":{"runId":"c57a3ad2-5974-5f42-8111-4482b65f12db","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_1"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"560f0af3-2201-53cc-9536-f9d2dbd0c02f"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":2}}},"job":{"namespace":"jobs","name":"shop.score","facets":{}},"inputs":[{"namespace":"postgres://db:5432","name":"t","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"scores","facets":{},"outputFacets":{"olExtWrites":null}}]}','33ce1456ea57461a9d90055f7076656f','e4d62c09e9c72f8c9fa8d10f7e23a507',7570199622836348831,1772326800000000,2976033854934612968);
INSERT INTO "ol_ext_events" VALUES('203f672c3125deb81b5cbea84049de4c','{"eventType":"START","eventTime":"2026-03-01T17:54:50.219271+00:00","producer":"urn:tests","run":{"runId":"c31ff7fc-7c20-5815-9fd1-15c86703dbad","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_0","logical_date":"2026-03-01T00:00:00+00:00"},"task":null,"taskInstance":{"try_number":1,"map_index":1}},"parent":{"run":{"runId":"900ce554-151f-5c84-aa2d-b29a6dd25066"},"job":{"namespace":"jobs","name":"c"}},"olExtTask":{"code":"{''kind'': ''export'', ''source'': ''dw.t7'', ''other'': ''dw.t4'', ''target'': ''dw.t7'', ''column'': ''x'', ''instances'': 3, ''hours'': 0.1}","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"c.task1","facets":{}},"inputs":[{"namespace":"postgres://db:5432","name":"dw.t7","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"s3://lake","name":"out/0.csv","facets":{},"outputFacets":{"outputStatistics":{"rowCount":0}}}]}','c807b7866c3490b860c21e9e499d0870','8c71766559a0ba6f23945cd24b50d805',9221212387286766159,1772387690219271,6507243224081610155);
INSERT INTO "ol_ext_events" VALUES('214ea720a1f08902603f407ca82cff7c','{"eventType":"START","eventTime":"2026-04-07T12:00:00+00:00","producer":"urn:tests","run":{"runId":"42ff974d-56ec-546b-a7fb-b2d9f0d30bc2","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_38"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"3da64d8f-1849-5e55-97ab-6121a3ba06ce"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","provisional":true}}},"job":{"namespace":"jobs","name":"shop.watched","facets":{}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','e4d62c09e9c72f8c9fa8d10f7e23a507',8620759880921268504,1775563200000000,-8116067548120792324);
INSERT INTO "ol_ext_events" VALUES('2853a69fe81fe09518f6cc000887f786','{"eventType":"COMPLETE","eventTime":"2026-03-02T01:00:00+00:00","producer":"urn:tests","run":{"runId":"9eb7d68a-52ce-510f-aea3-885feed43943","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_1"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"560f0af3-2201-53cc-9536-f9d2dbd0c02f"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 1"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',4908129553735156975,1772413200000000,2682423554863325942);
INSERT INTO "ol_ext_events" VALUES('3be36acdbe5f0ad6e20bdc07acb0240e','{"eventType":"COMPLETE","eventTime":"2026-04-07T13:00:00+00:00","producer":"urn:tests","run":{"runId":"42ff974d-56ec-546b-a7fb-b2d9f0d30bc2","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_38"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"3da64d8f-1849-5e55-97ab-6121a3ba06ce"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.watched","facets":{}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"t","facets":null,"outputFacets":{"olExtWrites":null}}]}','8f617a31e08280a102aed3e2fbb8b01c','e4d62c09e9c72f8c9fa8d10f7e23a507',8620759880921268504,1775566800000000,4403503295291011767);
INSERT INTO "ol_ext_events" VALUES('3de9aad4fd24b9f70d297ab0eca43d6b','{"eventTime":"2026-03-01T02:00:00+00:00","job":{"namespace":"jobs","name":"broken.py","facets":{"olExtTask":null}}}','4f53cda18c2baa0c0354bb5f9a3ecbe5','e4923c819175541221ffa7466e31ce66',4421016367170128616,1772330400000000,7316016855918087017);
INSERT INTO "ol_ext_events" VALUES('56a0639db0708f875ceda566bb94fa55','{"eventType":"COMPLETE","eventTime":"2026-03-04T01:00:00+00:00","producer":"urn:tests","run":{"runId":"7000356b-7a7a-5395-aa36-8969d8bbf9ba","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_3"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"439922dc-aeec-5626-af83-b88662f2c532"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 3"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',6336453612590502630,1772586000000000,2682423554863325942);
INSERT INTO "ol_ext_events" VALUES('698613954187aa0eaaf421c1b772686f','{"eventType":"START","eventTime":"2026-03-04T00:00:00+00:00","producer":"urn:tests","run":{"runId":"439922dc-aeec-5626-af83-b88662f2c532","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',322946844254753848,1772582400000000,2220031089255291042);
INSERT INTO "ol_ext_events" VALUES('730dfd356bd50ab45aa1d32f68de5e10','{"eventType":"START","eventTime":"2026-03-01T21:17:27.775128+00:00","producer":"urn:tests","run":{"runId":"1ab8dc80-a539-5f50-aabb-7c93f4964fb4","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_0","logical_date":"2026-03-01T00:00:00+00:00"},"task":null,"taskInstance":{"try_number":1,"map_index":-1}},"parent":{"run":{"runId":"900ce554-151f-5c84-aa2d-b29a6dd25066"},"job":{"namespace":"jobs","name":"c"}},"olExtTask":{"code":"{''kind'': ''import'', ''source'': ''dw.t4'', ''other'': ''dw.t1'', ''target'': ''dw.t6'', ''column'': ''y'', ''instances'': 1, ''hours'': 30}","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"c.task1","facets":{}},"inputs":[{"namespace":"s3://lake","name":"out","facets":{}}],"outputs":[{"namespace":"postgres://db:5432","name":"dw.t6","facets":{},"outputFacets":{"outputStatistics":{"rowCount":0}}}]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','8c71766559a0ba6f23945cd24b50d805',4684190632368855591,1772399847775128,3535799536625051729);
INSERT INTO "ol_ext_events" VALUES('78227fc2224418161aabcb5642033554','{"eventType":"COMPLETE","eventTime":"2026-03-04T19:38:19.744331+00:00","producer":"urn:tests","run":{"runId":"29ce5e9e-292f-584d-a5c8-29a56236eebf","facets":{"parent":{"run":{"runId":"0c624ff5-a2ac-5e0d-ad60-2e4d042e434e"},"job":{"namespace":"jobs","name":"a.task3"}}}},"job":{"namespace":"jobs","name":"model.dw.t0","facets":{}},"inputs":[{"namespace":"postgres://db:5432","name":"dw.t0","facets":{}}],"outputs":[{"namespace":"postgres://db:5432","name":"dw.t0","facets":null}]}','bec80d0bcee0a57f2995743b4eee0270','4f53cda18c2baa0c0354bb5f9a3ecbe5',4933927693888770034,1772653099744331,-8270751751614748052);
INSERT INTO "ol_ext_events" VALUES('794b7144bd2c625414a04e86fe4c1c8a','{"eventTime":"2026-03-01T01:06:00+00:00","producer":"urn:airflow-ol-ext:0.1.0","schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent","eventType":"COMPLETE","inputs":[{"facets":null,"inputFacets":{"olExtReads":null},"name":"shop.public.t","namespace":"postgres://db:5432"}],"job":{"facets":{"sql":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-1-0/SQLJobFacet.json#/$defs/SQLJobFacet","dialect":"postgres","query":"CREATE VIEW w AS SELECT a FROM t"},"jobType":null},"namespace":"postgres://db:5432","name":"shop.public.w"},"outputs":[{"facets":null,"name":"shop.public.w","namespace":"postgres://db:5432","outputFacets":{"olExtWrites":null}}],"run":{"facets":{"olExtTask":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunFacet","definition":"view","steps":1,"code":"1b3ccdf6eb5995d4"},"processing_engine":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-1-1/ProcessingEngineRunFacet.json#/$defs/ProcessingEngineRunFacet","name":"postgres","version":"unknown","openlineageAdapterVersion":"0.1.0"}},"runId":"1b3ccdf6-eb59-55d4-8118-24d7f35e3586"}}','5507a3d09a6a4628e969c0c57af5612a','267ed24465cf6d0301e53886c0b4d648',8972478216858838175,1772327160000000,155272511504997599);
INSERT INTO "ol_ext_events" VALUES('7af094f0931a0454ca62897b03e32232','{"eventTime":"2026-03-01T01:00:00+00:00","producer":"urn:airflow-ol-ext:0.1.0","schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent","eventType":"COMPLETE","inputs":[{"facets":null,"inputFacets":{"olExtReads":null},"name":"shop.public.t","namespace":"postgres://db:5432"}],"job":{"facets":{"sql":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-1-0/SQLJobFacet.json#/$defs/SQLJobFacet","dialect":"postgres","query":"CREATE PROCEDURE p() LANGUAGE sql AS $$ INSERT INTO u SELECT a FROM t $$"},"jobType":null},"namespace":"postgres://db:5432","name":"shop.public.p.routine"},"outputs":[{"facets":null,"name":"shop.public.u","namespace":"postgres://db:5432","outputFacets":{"olExtWrites":null}}],"run":{"facets":{"olExtTask":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunFacet","definition":"routine","steps":2,"code":"f297ee3b176f8f14"},"processing_engine":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-1-1/ProcessingEngineRunFacet.json#/$defs/ProcessingEngineRunFacet","name":"postgres","version":"unknown","openlineageAdapterVersion":"0.1.0"}},"runId":"f297ee3b-176f-5f14-b54b-1f76e19ccf01"}}','009a0ad1b4674d5f0a3f3b9641bb95d1','95146b5c629e61b89329b6bf9afca545',7668718024900379405,1772326800000000,435872267588155213);
INSERT INTO "ol_ext_events" VALUES('7f6fda8881ef4973cee14ac5e246f7ca','{"eventType":"COMPLETE","eventTime":"2026-03-05T01:00:00+00:00","producer":"urn:tests","run":{"runId":"7364b83c-754e-5416-959a-0e02ac83b787","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_4"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b1b4a02a-18e3-5d35-b741-66b3b26bdbd6"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 4"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',6914259756193180743,1772672400000000,2682423554863325942);
INSERT INTO "ol_ext_events" VALUES('8ef94881edcf85a77de8de84681290ad','{"eventType":"COMPLETE","eventTime":"2026-03-02T02:00:00+00:00","producer":"urn:tests","run":{"runId":"be304f53-ff83-590c-9477-8be56497b2f9","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_1"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"560f0af3-2201-53cc-9536-f9d2dbd0c02f"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 1"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',9222177167310173626,1772416800000000,2055883810276933915);
INSERT INTO "ol_ext_events" VALUES('97c2ab242e6c61184608aee259206d28','{"eventType":"START","eventTime":"2026-03-02T00:00:00+00:00","producer":"urn:tests","run":{"runId":"560f0af3-2201-53cc-9536-f9d2dbd0c02f","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',7953337395608592226,1772409600000000,2220031089255291042);
INSERT INTO "ol_ext_events" VALUES('9bd57894c86b43ea17e875d62e166b9b','{"eventType":"COMPLETE","eventTime":"2026-03-01T12:21:00.178810+00:00","producer":"urn:tests","run":{"runId":"0e9b1221-cccb-5b43-ab70-186da332f1a8","facets":{"airflowState":{"tasksState":{"task0":"success","task1":"skipped","task2":"success"}}}},"job":{"namespace":"jobs","name":"b","facets":{}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','4f53cda18c2baa0c0354bb5f9a3ecbe5',5159166567695276397,1772367660178810,1134118069117277682);
INSERT INTO "ol_ext_events" VALUES('a82c078c16265e255577088a80389ad1','{"eventType":"START","eventTime":"2026-03-07T00:00:00+00:00","producer":"urn:tests","run":{"runId":"b176fe02-6691-556d-aaa6-f0536a15e202","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',4710794959005603842,1772841600000000,2220031089255291042);
INSERT INTO "ol_ext_events" VALUES('b817ebb3e5224b0579b9150edcff72ed','{"eventType":"COMPLETE","eventTime":"2026-03-07T02:00:00+00:00","producer":"urn:tests","run":{"runId":"896f31d4-d93b-5e51-9843-afd41d5f3508","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_6"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b176fe02-6691-556d-aaa6-f0536a15e202"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 6"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',8469006858337067961,1772848800000000,2055883810276933915);
INSERT INTO "ol_ext_events" VALUES('bb489e9e4ba1b72e367580682233d5fd','{"eventType":"START","eventTime":"2026-03-06T00:00:00+00:00","producer":"urn:tests","run":{"runId":"566bbd04-e744-5e54-9c29-69a11fe80bb4","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',6312692000571042435,1772755200000000,2220031089255291042);
INSERT INTO "ol_ext_events" VALUES('c063be46852256de8ae3190baecbc761','{"eventType":"COMPLETE","eventTime":"2026-03-03T02:00:00+00:00","producer":"urn:tests","run":{"runId":"e2f5374b-b96a-5f36-b13f-97513483f72f","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_2"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"f1edf943-9ab1-574b-97c5-21fe27d81109"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 2"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',2113236296138352219,1772503200000000,2055883810276933915);
INSERT INTO "ol_ext_events" VALUES('caa35d4df4e7787087c6c3a46816f70c','{"eventType":"COMPLETE","eventTime":"2026-03-06T01:00:00+00:00","producer":"urn:tests","run":{"runId":"831f0cbf-e52c-56c1-a399-22c6250e5c30","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_5"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"566bbd04-e744-5e54-9c29-69a11fe80bb4"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 5"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',5554256677544211333,1772758800000000,2682423554863325942);
INSERT INTO "ol_ext_events" VALUES('d16a9d15cf9ee8409ef7f8d0101419a1','{"eventType":"START","eventTime":"2026-03-05T00:00:00+00:00","producer":"urn:tests","run":{"runId":"b1b4a02a-18e3-5d35-b741-66b3b26bdbd6","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',2281669556435507592,1772668800000000,2220031089255291042);
INSERT INTO "ol_ext_events" VALUES('d1fe4089c4005e0c275690ea5d64cef3','{"eventType":"START","eventTime":"2026-03-03T00:00:00+00:00","producer":"urn:tests","run":{"runId":"f1edf943-9ab1-574b-97c5-21fe27d81109","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',4327129498655558722,1772496000000000,2220031089255291042);
INSERT INTO "ol_ext_events" VALUES('d3bc4412ab817ba79bb0affa9c14c37c','{"eventType":"COMPLETE","eventTime":"2026-03-05T02:00:00+00:00","producer":"urn:tests","run":{"runId":"f8b5bcd2-cd2e-5c01-b381-0473cc977478","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_4"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b1b4a02a-18e3-5d35-b741-66b3b26bdbd6"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 4"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',5724646572677755790,1772676000000000,2055883810276933915);
INSERT INTO "ol_ext_events" VALUES('d66aec4be717a8f73951797bd7f8f6ec','{"eventType":"COMPLETE","eventTime":"2026-03-03T01:00:00+00:00","producer":"urn:tests","run":{"runId":"e5f40ff9-830d-5da5-b7c9-a16f7d38df28","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_2"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"f1edf943-9ab1-574b-97c5-21fe27d81109"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 2"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',7730443444447664203,1772499600000000,2682423554863325942);
INSERT INTO "ol_ext_events" VALUES('def4bb9f327cd8213f4e9b43a532c9ff','{"eventType":"COMPLETE","eventTime":"2026-03-07T01:00:00+00:00","producer":"urn:tests","run":{"runId":"e01607ac-1794-57ed-b8a3-4f914e85e263","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_6"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b176fe02-6691-556d-aaa6-f0536a15e202"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 6"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',8316141776498926312,1772845200000000,2682423554863325942);
INSERT INTO "ol_ext_events" VALUES('e7aaad72fff35897b398093709aefb9c','{"eventType":"COMPLETE","eventTime":"2026-03-06T02:00:00+00:00","producer":"urn:tests","run":{"runId":"01bc4818-ff8e-5ab3-a9fc-b09dd015a438","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_5"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"566bbd04-e744-5e54-9c29-69a11fe80bb4"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 5"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',1494937765185336191,1772762400000000,2055883810276933915);
INSERT INTO "ol_ext_events" VALUES('ec8f315b452c1bb43f075160918d37ec','{"eventType":"START","eventTime":"2026-03-07T12:38:56.839141+00:00","producer":"urn:tests","run":{"runId":"15874637-6186-56f7-9da3-1a02d2d3c633","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_6","logical_date":"2026-03-07T00:00:00+00:00"},"task":null,"taskInstance":{"try_number":1,"map_index":-1}},"parent":{"run":{"runId":"ba74264f-2592-51d0-a340-d1774715d928"},"job":{"namespace":"jobs","name":"a"}},"olExtTask":{"code":"{''kind'': ''check'', ''source'': ''dw.t4'', ''other'': ''dw.t4'', ''target'': ''dw.t4'', ''column'': ''x'', ''instances'': 1, ''hours'': 0.1}","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"a.task1","facets":{}},"inputs":[{"namespace":"postgres://db:5432","name":"dw.t4","facets":null,"inputFacets":{"olExtReads":null}}],"outputs":[]}','5a774f400e9234fa3d8c85a9280ee049','4e5479ee9b2a4d57582a6baac26b683b',2456535607448625475,1772887136839141,6560614221762549200);
INSERT INTO "ol_ext_events" VALUES('ed8b8b0df8eb16bcb79025b7c46eb76d','{"eventType":"COMPLETE","eventTime":"2026-03-01T01:00:00+00:00","producer":"urn:tests","run":{"runId":"3cd0dee6-dba3-598b-823b-5ecbc49c3356","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"daily_1","logical_date":"2026-03-01T00:00:00+00:00"},"task":null,"taskInstance":{"try_number":1}}}},"job":{"namespace":"jobs","name":"shop.load_orders","facets":{"sql":{"query":"INSERT INTO orders SELECT buyer, cents / 100, state, NULL FROM raw_orders"}}},"inputs":[{"namespace":"postgres://db:5432","name":"raw_orders","facets":{}}],"outputs":[{"namespace":"postgres://db:5432","name":"orders","facets":null}]}','7b632ece749952167f83c6118540d8df','58f3cf182dec124075ef824b56f5a28f',3422950531898717239,1772326800000000,3326163464678860785);
INSERT INTO "ol_ext_events" VALUES('f328984661ac04c00105a597d7baffb8','{"eventType":"FAIL","eventTime":"2026-03-06T13:03:06.935470+00:00","producer":"urn:tests","run":{"runId":"3c8bc492-ade1-5d44-9f2a-ac8095848c0f","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_5","logical_date":"2026-03-06T00:00:00+00:00"},"task":null,"taskInstance":{"try_number":1,"map_index":-1}},"parent":{"run":{"runId":"5e4339ce-8cc2-5c36-8ead-b9cc47a3f649"},"job":{"namespace":"jobs","name":"a"}},"olExtTask":{"code":"{''kind'': ''append'', ''source'': ''dw.t6'', ''other'': ''dw.t3'', ''target'': ''dw.t6'', ''column'': ''x'', ''instances'': 1, ''hours'': 0.1}","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"a.task1","facets":{}},"inputs":[{"namespace":"postgres://db:5432","name":"dw.t6","facets":{},"inputFacets":{"olExtReads":null}},{"namespace":"postgres://db:5432","name":"dw.t3","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"dw.t6","facets":null,"outputFacets":{"outputStatistics":{"rowCount":5}}}]}','3779521ad41df47c2e74920416ecd199','4e5479ee9b2a4d57582a6baac26b683b',8971287578049478751,1772802186935470,4343277855846880989);
CREATE TABLE ol_ext_keys (
	role INTEGER NOT NULL, 
	subject BIGINT NOT NULL, 
	job BIGINT NOT NULL, 
	PRIMARY KEY (role, subject, job)
);
INSERT INTO "ol_ext_keys" VALUES(0,-8270751751614748052,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(0,-8116067548120792324,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(0,155272511504997599,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(0,435872267588155213,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(0,1134118069117277682,1864021590806158237);
INSERT INTO "ol_ext_keys" VALUES(0,2055883810276933915,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(0,2220031089255291042,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(0,2682423554863325942,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(0,2976033854934612968,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(0,3326163464678860785,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(0,3535799536625051729,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(0,4343277855846880989,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(0,4403503295291011767,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(0,6507243224081610155,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(0,6560614221762549200,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(0,7316016855918087017,2384326992921376317);
INSERT INTO "ol_ext_keys" VALUES(1,12712980343918572,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,18113200875507846,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,19632598684677213,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,70996157129680309,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,126117189596860734,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,230900614317880476,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,447743137164097951,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,610807568259497788,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,614331913865271542,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,620573191135547498,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,662350294979135826,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,745071354170928285,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,802425149664109685,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,916576293811433260,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,916576293811433260,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,977191476615133140,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,977191476615133140,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,1031339584534790160,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,1064373859221263106,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,1158030980417932673,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,1204062334840755500,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,1232628300086359531,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(1,1234561956716327165,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,1294397750562711452,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,1300069408435211428,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(1,1316303902929508963,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,1316303902929508963,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,1358410948658565759,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,1428935892211025746,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,1635173335014926466,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,1679775382162909215,2384326992921376317);
INSERT INTO "ol_ext_keys" VALUES(1,1936577671131969122,2384326992921376317);
INSERT INTO "ol_ext_keys" VALUES(1,2029919081129256506,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,2125589719129576805,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,2159466371967151440,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,2159466371967151440,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,2175643527271132994,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,2240027629039864759,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,2240027629039864759,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,2240484486078628402,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,2357414601009785460,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,2412257344399173996,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,2507820990807682703,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,2704286704935707153,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,2704286704935707153,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,2778860685546897755,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3170645083758162709,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,3371118354359699170,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,3374880124870423907,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,3376966770743381352,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,3384973870343797823,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3412936263895950446,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,3412936263895950446,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,3441188314068730887,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,3505137460294097778,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3639665558946622846,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3777202939847342357,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,3777202939847342357,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,3785449981006689869,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,3785449981006689869,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,3890620517002011905,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,3890620517002011905,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,3947422127400296972,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,3947422127400296972,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,4048540638831611854,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,4048540638831611854,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,4105841746083173365,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,4161272786006772435,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,4198805676590112863,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,4200083436119535629,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,4226895717757433878,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(1,4245557420085782408,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,4245557420085782408,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,4446610881559520980,1864021590806158237);
INSERT INTO "ol_ext_keys" VALUES(1,4454931591699233255,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,4594071596299623767,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,4625063985825882907,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,4848365634422586340,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,5049143413804499934,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,5098047906749634865,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,5098047906749634865,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,5100011629998651240,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(1,5111946630390394791,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,5123211964337837771,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,5123211964337837771,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,5124146993958246336,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,5124146993958246336,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,5199550074775437502,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,5224476926239124465,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,5242830870649398406,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,5339642919118141000,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,5414788463469497330,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,5486362676015088044,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,5600808177807196180,1864021590806158237);
INSERT INTO "ol_ext_keys" VALUES(1,5600808177807196180,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,5600808177807196180,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,5707721270356156656,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,5707721270356156656,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,5985496107082439887,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,6108258165494929266,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,6168247551826723127,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,6177755853961711376,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(1,6251916083257913724,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,6636872461580174481,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,6636872461580174481,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,6774783399624034718,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,6901364557332265993,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,6901364557332265993,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,6935140546587343653,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,6949006620813053116,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,6969846192628271259,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,6969846192628271259,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,7108397842766473480,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,7134353633549444213,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,7141898675608232618,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(1,7192122811431356986,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,7334786573827050010,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,7342242931363884873,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,7490322512605457942,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(1,7493293848795736320,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,7578429399749605277,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(1,7704740880662070822,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,7714302384170490629,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,7781675724061973932,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,7781675724061973932,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,7865596673787382337,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,7899217095019385842,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,7936040546318603332,2384326992921376317);
INSERT INTO "ol_ext_keys" VALUES(1,7971448211599339964,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,8219692097741515718,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(1,8290853129165299682,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(1,8295613308215467978,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(1,8340149652460175395,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,8340149652460175395,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(1,8340149652460175395,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,8340149652460175395,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(1,8405874021274484681,3020906683651366955);
INSERT INTO "ol_ext_keys" VALUES(1,8450862513292497563,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(1,8767736500238666689,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(1,9071336375026272182,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,9138497099719454552,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(2,6757749756033356075,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(2,7453388888922126622,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(3,3996692537043173430,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(4,7863706861257665097,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(5,3169798584970284287,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(5,7796305116056007652,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(5,7863706861257665097,7863706861257665097);
INSERT INTO "ol_ext_keys" VALUES(6,1665333220245342802,2384326992921376317);
INSERT INTO "ol_ext_keys" VALUES(7,29506318284639723,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(7,29506318284639723,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(7,29506318284639723,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(7,29506318284639723,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(7,29506318284639723,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(7,1851256539485258382,6449927234010246731);
INSERT INTO "ol_ext_keys" VALUES(7,1926534296605608304,2829895396539908606);
INSERT INTO "ol_ext_keys" VALUES(8,29506318284639723,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(9,2887135986181769224,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(9,7978906738017692612,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(9,8827487460792349655,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(9,9077767126690190109,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(10,5127371093076260839,1864021590806158237);
INSERT INTO "ol_ext_keys" VALUES(11,1300069408435211428,8863699546415594455);
INSERT INTO "ol_ext_keys" VALUES(11,5600808177807196180,1864021590806158237);
INSERT INTO "ol_ext_keys" VALUES(11,7134353633549444213,2384956103890227391);
INSERT INTO "ol_ext_keys" VALUES(12,528032329171631384,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(12,528032329171631384,699628975098261209);
INSERT INTO "ol_ext_keys" VALUES(12,528032329171631384,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(12,2384326992921376317,1811358792724150593);
INSERT INTO "ol_ext_keys" VALUES(12,2384326992921376317,2549871092867370976);
INSERT INTO "ol_ext_keys" VALUES(12,2384956103890227391,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(12,2384956103890227391,699628975098261209);
INSERT INTO "ol_ext_keys" VALUES(12,2384956103890227391,1256024399938703176);
INSERT INTO "ol_ext_keys" VALUES(12,2384956103890227391,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(12,2515090753809353188,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(12,2515090753809353188,699628975098261209);
INSERT INTO "ol_ext_keys" VALUES(12,2515090753809353188,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(12,2829895396539908606,1926534296605608304);
INSERT INTO "ol_ext_keys" VALUES(12,2829895396539908606,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(12,2829895396539908606,5506437156307552741);
INSERT INTO "ol_ext_keys" VALUES(12,3020906683651366955,1240425281797824962);
INSERT INTO "ol_ext_keys" VALUES(12,3020906683651366955,2061184951528370557);
INSERT INTO "ol_ext_keys" VALUES(12,3020906683651366955,5829283352607453636);
INSERT INTO "ol_ext_keys" VALUES(12,3020906683651366955,6530642606082566938);
INSERT INTO "ol_ext_keys" VALUES(12,6449927234010246731,1851256539485258382);
INSERT INTO "ol_ext_keys" VALUES(12,6449927234010246731,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(12,6449927234010246731,5506437156307552741);
INSERT INTO "ol_ext_keys" VALUES(12,7863706861257665097,1240425281797824962);
INSERT INTO "ol_ext_keys" VALUES(12,7863706861257665097,2061184951528370557);
INSERT INTO "ol_ext_keys" VALUES(12,7863706861257665097,6530642606082566938);
INSERT INTO "ol_ext_keys" VALUES(12,7978906738017692612,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(12,7978906738017692612,699628975098261209);
INSERT INTO "ol_ext_keys" VALUES(12,7978906738017692612,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(12,8863699546415594455,1926534296605608304);
INSERT INTO "ol_ext_keys" VALUES(12,8863699546415594455,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(12,8863699546415594455,3923535890012968629);
INSERT INTO "ol_ext_keys" VALUES(12,8863699546415594455,5506437156307552741);
INSERT INTO "ol_ext_keys" VALUES(12,8863699546415594455,7297392949956823194);
INSERT INTO "ol_ext_keys" VALUES(12,9077767126690190109,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(12,9077767126690190109,699628975098261209);
INSERT INTO "ol_ext_keys" VALUES(12,9077767126690190109,2843594689320649885);
INSERT INTO "ol_ext_keys" VALUES(13,137899150683074793,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(14,137899150683074793,528032329171631384);
INSERT INTO "ol_ext_keys" VALUES(14,2712026610620604029,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(14,4866221003273638261,2515090753809353188);
INSERT INTO "ol_ext_keys" VALUES(14,6223686123394054764,9077767126690190109);
CREATE TABLE ol_ext_parts (
	id VARCHAR(32) NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "ol_ext_parts" VALUES('009a0ad1b4674d5f0a3f3b9641bb95d1','[[["inputs",0,"facets"],{"dataSource":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasourceDatasetFacet.json#/$defs/DatasourceDatasetFacet","name":"postgres://db:5432","uri":"postgres://db:5432/shop"},"datasetType":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasetTypeDatasetFacet.json#/$defs/DatasetTypeDatasetFacet","datasetType":"TABLE"},"schema":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet","fields":[{"fields":[],"name":"a","type":"INT"}]}}],[["inputs",0,"inputFacets","olExtReads"],{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/InputDatasetFacet","allColumns":true,"steps":[{"named":["a"],"step":1}]}],[["outputs",0,"facets"],{"columnLineage":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet","dataset":[],"fields":{"x":{"inputFields":[{"field":"a","name":"shop.public.t","namespace":"postgres://db:5432","transformations":[{"description":"Copied unchanged (line 1)","masking":false,"subtype":"IDENTITY","type":"DIRECT"}]}],"transformationDescription":"IDENTITY: a","transformationType":"IDENTITY"}}},"dataSource":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasourceDatasetFacet.json#/$defs/DatasourceDatasetFacet","name":"postgres://db:5432","uri":"postgres://db:5432/shop"},"datasetType":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasetTypeDatasetFacet.json#/$defs/DatasetTypeDatasetFacet","datasetType":"TABLE"},"schema":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet","fields":[{"fields":[],"name":"x","type":"INT"}]}}],[["outputs",0,"outputFacets","olExtWrites"],{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/OutputDatasetFacet","allColumns":true,"steps":[{"columns":["x"],"does":"insert","step":1}]}]]');
INSERT INTO "ol_ext_parts" VALUES('267ed24465cf6d0301e53886c0b4d648','[[["job","facets","jobType"],{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/2-0-3/JobTypeJobFacet.json#/$defs/JobTypeJobFacet","processingType":"BATCH","integration":"DATABASE","jobType":"VIEW"}]]');
INSERT INTO "ol_ext_parts" VALUES('33ce1456ea57461a9d90055f7076656f','[[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["x"],"returned":["x"]}]}],[["outputs",0,"outputFacets","olExtWrites"],{"steps":[{"step":1,"does":"insert","columns":["score"]}]}]]');
INSERT INTO "ol_ext_parts" VALUES('3779521ad41df47c2e74920416ecd199','[[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["x","y"],"returned":[]}]}],[["inputs",1,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["y"],"returned":[]}]}],[["outputs",0,"facets"],{"columnLineage":{"fields":{"x":{"inputFields":[{"namespace":"postgres://db:5432","name":"dw.t6","field":"x","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]},"y":{"inputFields":[{"namespace":"postgres://db:5432","name":"dw.t3","field":"y","transformations":[{"type":"DIRECT","subtype":"AGGREGATION","masking":false}]}]}}}}]]');
INSERT INTO "ol_ext_parts" VALUES('4e5479ee9b2a4d57582a6baac26b683b','[[["run","facets","airflow","task"],{"operator_class":"SQLOperator"}],[["run","facets","airflow","dag"],{"dag_id":"a"}]]');
INSERT INTO "ol_ext_parts" VALUES('4f53cda18c2baa0c0354bb5f9a3ecbe5','[]');
INSERT INTO "ol_ext_parts" VALUES('5507a3d09a6a4628e969c0c57af5612a','[[["inputs",0,"facets"],{"dataSource":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasourceDatasetFacet.json#/$defs/DatasourceDatasetFacet","name":"postgres://db:5432","uri":"postgres://db:5432/shop"},"datasetType":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasetTypeDatasetFacet.json#/$defs/DatasetTypeDatasetFacet","datasetType":"TABLE"},"schema":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet","fields":[{"fields":[],"name":"a","type":"INT"}]}}],[["inputs",0,"inputFacets","olExtReads"],{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/InputDatasetFacet","allColumns":true,"steps":[{"named":["a"],"step":0}]}],[["outputs",0,"facets"],{"columnLineage":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet","dataset":[],"fields":{"a":{"inputFields":[{"field":"a","name":"shop.public.t","namespace":"postgres://db:5432","transformations":[{"description":"Copied unchanged","masking":false,"subtype":"IDENTITY","type":"DIRECT"}]}],"transformationDescription":"IDENTITY: a","transformationType":"IDENTITY"}}},"dataSource":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasourceDatasetFacet.json#/$defs/DatasourceDatasetFacet","name":"postgres://db:5432","uri":"postgres://db:5432/shop"},"datasetType":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-0-1/DatasetTypeDatasetFacet.json#/$defs/DatasetTypeDatasetFacet","datasetType":"VIEW"},"schema":{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet","fields":[{"fields":[],"name":"a","type":"unknown"}]}}],[["outputs",0,"outputFacets","olExtWrites"],{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/OutputDatasetFacet","allColumns":true,"steps":[{"clears":"rows","columns":["a"],"does":"create","step":0}]}]]');
INSERT INTO "ol_ext_parts" VALUES('58f3cf182dec124075ef824b56f5a28f','[[["run","facets","airflow","task"],{"owner":"ana"}],[["run","facets","airflow","dag"],{"dag_id":"shop"}]]');
INSERT INTO "ol_ext_parts" VALUES('5a774f400e9234fa3d8c85a9280ee049','[[["inputs",0,"facets"],{"dataQualityAssertions":{"assertions":[{"assertion":"not_null","success":true}]}}],[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["x"],"returned":[]}]}]]');
INSERT INTO "ol_ext_parts" VALUES('7b632ece749952167f83c6118540d8df','[[["outputs",0,"facets"],{"schema":{"fields":[{"name":"customer_id","type":"text"},{"name":"price","type":"text"},{"name":"status","type":"text"},{"name":"note","type":"text"}]},"columnLineage":{"fields":{"price":{"inputFields":[{"namespace":"postgres://db:5432","name":"raw_orders","field":"cents","transformations":[{"type":"DIRECT","subtype":"TRANSFORMATION","masking":false}]}]},"status":{"inputFields":[{"namespace":"postgres://db:5432","name":"raw_orders","field":"state","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]},"customer_id":{"inputFields":[{"namespace":"postgres://db:5432","name":"raw_orders","field":"buyer","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]}}}}]]');
INSERT INTO "ol_ext_parts" VALUES('8c71766559a0ba6f23945cd24b50d805','[[["run","facets","airflow","task"],{"operator_class":"SQLOperator"}],[["run","facets","airflow","dag"],{"dag_id":"c"}]]');
INSERT INTO "ol_ext_parts" VALUES('8f617a31e08280a102aed3e2fbb8b01c','[[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["x"],"returned":[]}]}],[["outputs",0,"facets"],{"columnLineage":{"fields":{"x":{"inputFields":[{"namespace":"postgres://db:5432","name":"a","field":"x","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]}}}}],[["outputs",0,"outputFacets","olExtWrites"],{"steps":[{"step":0,"does":"insert","columns":["x"]}]}]]');
INSERT INTO "ol_ext_parts" VALUES('95146b5c629e61b89329b6bf9afca545','[[["job","facets","jobType"],{"_producer":"urn:airflow-ol-ext:0.1.0","_schemaURL":"https://openlineage.io/spec/facets/2-0-3/JobTypeJobFacet.json#/$defs/JobTypeJobFacet","processingType":"BATCH","integration":"DATABASE","jobType":"ROUTINE"}]]');
INSERT INTO "ol_ext_parts" VALUES('9a0cb469ae799225bf44c49a8fbb4c79','[[["job","facets","airflow"],{"tasks":{"to_b":{"operator":"PythonOperator","emits_ol_events":true},"to_c":{"operator":"PythonOperator","emits_ol_events":true},"to_y":{"operator":"PythonOperator","emits_ol_events":true},"to_z":{"operator":"PythonOperator","emits_ol_events":true}}}]]');
INSERT INTO "ol_ext_parts" VALUES('b28b0e34e9d209ac9713347651247894','[[["run","facets","airflow","task"],{"operator_class":"SQLOperator","owner":"ana","upstream_task_ids":"[]"}],[["run","facets","airflow","dag"],{"dag_id":"shop"}]]');
INSERT INTO "ol_ext_parts" VALUES('bec80d0bcee0a57f2995743b4eee0270','[[["outputs",0,"facets"],{"columnLineage":{"fields":{"x":{"inputFields":[{"namespace":"postgres://db:5432","name":"dw.t0","field":"x","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]},"y":{"inputFields":[{"namespace":"postgres://db:5432","name":"dw.t0","field":"y","transformations":[{"type":"DIRECT","subtype":"AGGREGATION","masking":false}]}]}}}}]]');
INSERT INTO "ol_ext_parts" VALUES('c7b066c182c535845e2891be248e4111','[[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["v"],"returned":[]}]}],[["outputs",0,"facets"],{"columnLineage":{"fields":{"v":{"inputFields":[{"namespace":"postgres://db:5432","name":"b","field":"v","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]}}}}],[["outputs",0,"outputFacets","olExtWrites"],{"steps":[{"step":0,"does":"insert","columns":["v"]}]}]]');
INSERT INTO "ol_ext_parts" VALUES('c807b7866c3490b860c21e9e499d0870','[[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["x"],"returned":[]}]}]]');
INSERT INTO "ol_ext_parts" VALUES('e4923c819175541221ffa7466e31ce66','[[["job","facets","olExtTask"],{"scanned":{"file":"broken.py"},"errors":["it does not import"]}]]');
INSERT INTO "ol_ext_parts" VALUES('e4d62c09e9c72f8c9fa8d10f7e23a507','[[["run","facets","airflow","task"],{"operator_class":"PythonOperator","owner":"ana","upstream_task_ids":"[]"}],[["run","facets","airflow","dag"],{"dag_id":"shop"}]]');
INSERT INTO "ol_ext_parts" VALUES('fec20b68ca050af2ce1c475c00e9dece','[[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["v"],"returned":[]}]}],[["outputs",0,"facets"],{"columnLineage":{"fields":{"v":{"inputFields":[{"namespace":"postgres://db:5432","name":"a","field":"v","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]}}}}],[["outputs",0,"outputFacets","olExtWrites"],{"steps":[{"step":0,"does":"insert","columns":["v"]}]}]]');
CREATE TABLE ol_ext_runs (
	id BIGINT NOT NULL, 
	run_id BIGINT NOT NULL, 
	job BIGINT NOT NULL, 
	kind BIGINT NOT NULL, 
	began BIGINT NOT NULL, 
	ended BIGINT NOT NULL, 
	is_own BIGINT NOT NULL, 
	parent BIGINT, 
	root BIGINT, 
	dag_run BIGINT, 
	logical_day BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "ol_ext_runs" VALUES(322946844254753848,4374572121507919325,29506318284639723,2371206833068957190,1772582400000000,1772582400000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(1494937765185336191,4630633351391959762,9077767126690190109,6788250002063700745,1772762400000000,1772762400000000,1,1777250058844298670,NULL,2571335863119609658,NULL);
INSERT INTO "ol_ext_runs" VALUES(2113236296138352219,6047103249733477756,9077767126690190109,6788250002063700745,1772503200000000,1772503200000000,1,9011235203493375753,NULL,2571137293721482322,NULL);
INSERT INTO "ol_ext_runs" VALUES(2281669556435507592,4735664356283187179,29506318284639723,2371206833068957190,1772668800000000,1772668800000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(2456535607448625475,1864429983368778542,2829895396539908606,8773905467981197372,1772887136839141,1772887136839141,1,7268612425756062621,NULL,2888001486545410580,739682);
INSERT INTO "ol_ext_runs" VALUES(3422950531898717239,4792178901163528810,2384956103890227391,8584338543034856549,1772326800000000,1772326800000000,1,NULL,NULL,5205111394304748715,739676);
INSERT INTO "ol_ext_runs" VALUES(4327129498655558722,9011235203493375753,29506318284639723,2371206833068957190,1772496000000000,1772496000000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(4421016367170128616,2114660365643808593,2384326992921376317,1691508283637342328,1772330400000000,1772330400000000,1,2355991169152185607,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(4684190632368855591,2681335632338928248,6449927234010246731,8838478428177058475,1772399847775128,1772399847775128,1,5977220194647450174,NULL,3934480293486957710,739676);
INSERT INTO "ol_ext_runs" VALUES(4710794959005603842,8014849006466971093,29506318284639723,2371206833068957190,1772841600000000,1772841600000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(4908129553735156975,1213600686600516331,7978906738017692612,3614288322351869608,1772413200000000,1772413200000000,1,2211566676590818339,NULL,5166522901450628835,NULL);
INSERT INTO "ol_ext_runs" VALUES(4933927693888770034,2967900195337405054,8863699546415594455,4933927693888770034,1772653099744331,1772653099744331,0,5098149067715541535,5098149067715541535,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(5159166567695276397,7831690663258062467,1864021590806158237,5811946311871727966,1772367660178810,1772367660178810,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(5554256677544211333,5566168610094464223,7978906738017692612,3614288322351869608,1772758800000000,1772758800000000,1,1777250058844298670,NULL,2571335863119609658,NULL);
INSERT INTO "ol_ext_runs" VALUES(5724646572677755790,2089782389048161961,9077767126690190109,6788250002063700745,1772676000000000,1772676000000000,1,4735664356283187179,NULL,1491483838454063607,NULL);
INSERT INTO "ol_ext_runs" VALUES(6312692000571042435,1777250058844298670,29506318284639723,2371206833068957190,1772755200000000,1772755200000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(6336453612590502630,5634677638918962987,7978906738017692612,3614288322351869608,1772586000000000,1772586000000000,1,4374572121507919325,NULL,3953272579428941254,NULL);
INSERT INTO "ol_ext_runs" VALUES(6914259756193180743,258786456154892015,7978906738017692612,3614288322351869608,1772672400000000,1772672400000000,1,4735664356283187179,NULL,1491483838454063607,NULL);
INSERT INTO "ol_ext_runs" VALUES(6997938741340294319,5407845476866220796,9077767126690190109,6788250002063700745,1772589600000000,1772589600000000,1,4374572121507919325,NULL,3953272579428941254,NULL);
INSERT INTO "ol_ext_runs" VALUES(7570199622836348831,4616354169217165867,2515090753809353188,3689111488514331112,1772326800000000,1772326800000000,1,2211566676590818339,NULL,5166522901450628835,NULL);
INSERT INTO "ol_ext_runs" VALUES(7668718024900379405,2114660365643808593,3020906683651366955,8438362793938664650,1772326800000000,1772326800000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(7730443444447664203,211528267370125062,7978906738017692612,3614288322351869608,1772499600000000,1772499600000000,1,9011235203493375753,NULL,2571137293721482322,NULL);
INSERT INTO "ol_ext_runs" VALUES(7953337395608592226,2211566676590818339,29506318284639723,2371206833068957190,1772409600000000,1772409600000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(8316141776498926312,3553856034484092362,7978906738017692612,3614288322351869608,1772845200000000,1772845200000000,1,8014849006466971093,NULL,2888001486545410580,NULL);
INSERT INTO "ol_ext_runs" VALUES(8469006858337067961,5454969794199785990,9077767126690190109,6788250002063700745,1772848800000000,1772848800000000,1,8014849006466971093,NULL,2888001486545410580,NULL);
INSERT INTO "ol_ext_runs" VALUES(8620759880921268504,5956443748114236810,528032329171631384,5646670883862666653,1775563200000000,1775566800000000,1,382043215439525064,NULL,6514575052382483616,NULL);
INSERT INTO "ol_ext_runs" VALUES(8971287578049478751,1063718800300806603,2829895396539908606,1455410955562001774,1772802186935470,1772802186935470,1,8832505489602568721,NULL,2571335863119609658,739681);
INSERT INTO "ol_ext_runs" VALUES(8972478216858838175,2114660365643808593,7863706861257665097,4027687734883222735,1772327160000000,1772327160000000,0,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(9221212387286766159,1894643091960556213,6449927234010246731,2703231270217920168,1772387690219271,1772387690219271,1,5977220194647450174,NULL,3934480293486957710,739676);
INSERT INTO "ol_ext_runs" VALUES(9222177167310173626,4388767777494757782,9077767126690190109,6788250002063700745,1772416800000000,1772416800000000,1,2211566676590818339,NULL,5166522901450628835,NULL);
CREATE TABLE ol_ext_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT ol_ext_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "ol_ext_version" VALUES('1');
CREATE INDEX ix_ol_ext_events_run ON ol_ext_events (run);
CREATE INDEX ix_ol_ext_events_details ON ol_ext_events (details);
CREATE INDEX ix_ol_ext_events_datasets ON ol_ext_events (datasets);
CREATE INDEX ix_ol_ext_runs_run_id ON ol_ext_runs (run_id);
CREATE INDEX ix_ol_ext_runs_ended ON ol_ext_runs (job, ended, began, kind, parent);
CREATE INDEX ix_ol_ext_runs_began ON ol_ext_runs (job, began);
CREATE INDEX ix_ol_ext_runs_nested ON ol_ext_runs (root) WHERE root IS NOT NULL;
COMMIT;

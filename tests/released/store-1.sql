BEGIN TRANSACTION;
CREATE TABLE ol_ext_changes (
	slot INTEGER NOT NULL, 
	total BIGINT NOT NULL, 
	PRIMARY KEY (slot)
);
INSERT INTO "ol_ext_changes" VALUES(56,1);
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
INSERT INTO "ol_ext_events" VALUES('089eece444ba9fe4007b0f5e8910562a','{"eventType":"COMPLETE","eventTime":"2026-03-04T02:00:00+00:00","producer":"urn:tests","run":{"runId":"98fc1f65-39f1-5778-b90d-4c15fee04b6e","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_3"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"439922dc-aeec-5626-af83-b88662f2c532"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 3"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',6997938741340294319,1772589600000000,5690126767278007323);
INSERT INTO "ol_ext_events" VALUES('2853a69fe81fe09518f6cc000887f786','{"eventType":"COMPLETE","eventTime":"2026-03-02T01:00:00+00:00","producer":"urn:tests","run":{"runId":"9eb7d68a-52ce-510f-aea3-885feed43943","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_1"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"560f0af3-2201-53cc-9536-f9d2dbd0c02f"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 1"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',4908129553735156975,1772413200000000,8161505992631749396);
INSERT INTO "ol_ext_events" VALUES('56a0639db0708f875ceda566bb94fa55','{"eventType":"COMPLETE","eventTime":"2026-03-04T01:00:00+00:00","producer":"urn:tests","run":{"runId":"7000356b-7a7a-5395-aa36-8969d8bbf9ba","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_3"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"439922dc-aeec-5626-af83-b88662f2c532"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 3"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',6336453612590502630,1772586000000000,8161505992631749396);
INSERT INTO "ol_ext_events" VALUES('698613954187aa0eaaf421c1b772686f','{"eventType":"START","eventTime":"2026-03-04T00:00:00+00:00","producer":"urn:tests","run":{"runId":"439922dc-aeec-5626-af83-b88662f2c532","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',322946844254753848,1772582400000000,1234351965193432343);
INSERT INTO "ol_ext_events" VALUES('7f6fda8881ef4973cee14ac5e246f7ca','{"eventType":"COMPLETE","eventTime":"2026-03-05T01:00:00+00:00","producer":"urn:tests","run":{"runId":"7364b83c-754e-5416-959a-0e02ac83b787","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_4"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b1b4a02a-18e3-5d35-b741-66b3b26bdbd6"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 4"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',6914259756193180743,1772672400000000,8161505992631749396);
INSERT INTO "ol_ext_events" VALUES('8ef94881edcf85a77de8de84681290ad','{"eventType":"COMPLETE","eventTime":"2026-03-02T02:00:00+00:00","producer":"urn:tests","run":{"runId":"be304f53-ff83-590c-9477-8be56497b2f9","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_1"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"560f0af3-2201-53cc-9536-f9d2dbd0c02f"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 1"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',9222177167310173626,1772416800000000,5690126767278007323);
INSERT INTO "ol_ext_events" VALUES('97c2ab242e6c61184608aee259206d28','{"eventType":"START","eventTime":"2026-03-02T00:00:00+00:00","producer":"urn:tests","run":{"runId":"560f0af3-2201-53cc-9536-f9d2dbd0c02f","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',7953337395608592226,1772409600000000,1234351965193432343);
INSERT INTO "ol_ext_events" VALUES('a82c078c16265e255577088a80389ad1','{"eventType":"START","eventTime":"2026-03-07T00:00:00+00:00","producer":"urn:tests","run":{"runId":"b176fe02-6691-556d-aaa6-f0536a15e202","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',4710794959005603842,1772841600000000,1234351965193432343);
INSERT INTO "ol_ext_events" VALUES('b817ebb3e5224b0579b9150edcff72ed','{"eventType":"COMPLETE","eventTime":"2026-03-07T02:00:00+00:00","producer":"urn:tests","run":{"runId":"896f31d4-d93b-5e51-9843-afd41d5f3508","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_6"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b176fe02-6691-556d-aaa6-f0536a15e202"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 6"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',8469006858337067961,1772848800000000,5690126767278007323);
INSERT INTO "ol_ext_events" VALUES('bb489e9e4ba1b72e367580682233d5fd','{"eventType":"START","eventTime":"2026-03-06T00:00:00+00:00","producer":"urn:tests","run":{"runId":"566bbd04-e744-5e54-9c29-69a11fe80bb4","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',6312692000571042435,1772755200000000,1234351965193432343);
INSERT INTO "ol_ext_events" VALUES('c063be46852256de8ae3190baecbc761','{"eventType":"COMPLETE","eventTime":"2026-03-03T02:00:00+00:00","producer":"urn:tests","run":{"runId":"e2f5374b-b96a-5f36-b13f-97513483f72f","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_2"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"f1edf943-9ab1-574b-97c5-21fe27d81109"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 2"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',2113236296138352219,1772503200000000,5690126767278007323);
INSERT INTO "ol_ext_events" VALUES('caa35d4df4e7787087c6c3a46816f70c','{"eventType":"COMPLETE","eventTime":"2026-03-06T01:00:00+00:00","producer":"urn:tests","run":{"runId":"831f0cbf-e52c-56c1-a399-22c6250e5c30","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_5"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"566bbd04-e744-5e54-9c29-69a11fe80bb4"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 5"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',5554256677544211333,1772758800000000,8161505992631749396);
INSERT INTO "ol_ext_events" VALUES('d16a9d15cf9ee8409ef7f8d0101419a1','{"eventType":"START","eventTime":"2026-03-05T00:00:00+00:00","producer":"urn:tests","run":{"runId":"b1b4a02a-18e3-5d35-b741-66b3b26bdbd6","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',2281669556435507592,1772668800000000,1234351965193432343);
INSERT INTO "ol_ext_events" VALUES('d1fe4089c4005e0c275690ea5d64cef3','{"eventType":"START","eventTime":"2026-03-03T00:00:00+00:00","producer":"urn:tests","run":{"runId":"f1edf943-9ab1-574b-97c5-21fe27d81109","facets":{}},"job":{"namespace":"jobs","name":"shop","facets":{"airflow":null}},"inputs":[],"outputs":[]}','4f53cda18c2baa0c0354bb5f9a3ecbe5','9a0cb469ae799225bf44c49a8fbb4c79',4327129498655558722,1772496000000000,1234351965193432343);
INSERT INTO "ol_ext_events" VALUES('d3bc4412ab817ba79bb0affa9c14c37c','{"eventType":"COMPLETE","eventTime":"2026-03-05T02:00:00+00:00","producer":"urn:tests","run":{"runId":"f8b5bcd2-cd2e-5c01-b381-0473cc977478","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_4"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b1b4a02a-18e3-5d35-b741-66b3b26bdbd6"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 4"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',5724646572677755790,1772676000000000,5690126767278007323);
INSERT INTO "ol_ext_events" VALUES('d66aec4be717a8f73951797bd7f8f6ec','{"eventType":"COMPLETE","eventTime":"2026-03-03T01:00:00+00:00","producer":"urn:tests","run":{"runId":"e5f40ff9-830d-5da5-b7c9-a16f7d38df28","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_2"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"f1edf943-9ab1-574b-97c5-21fe27d81109"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 2"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',7730443444447664203,1772499600000000,8161505992631749396);
INSERT INTO "ol_ext_events" VALUES('def4bb9f327cd8213f4e9b43a532c9ff','{"eventType":"COMPLETE","eventTime":"2026-03-07T01:00:00+00:00","producer":"urn:tests","run":{"runId":"e01607ac-1794-57ed-b8a3-4f914e85e263","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_6"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"b176fe02-6691-556d-aaa6-f0536a15e202"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_b","facets":{"sql":{"query":"-- 6"}}},"inputs":[{"namespace":"postgres://db:5432","name":"a","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"b","facets":null,"outputFacets":{"olExtWrites":null}}]}','fec20b68ca050af2ce1c475c00e9dece','b28b0e34e9d209ac9713347651247894',8316141776498926312,1772845200000000,8161505992631749396);
INSERT INTO "ol_ext_events" VALUES('e7aaad72fff35897b398093709aefb9c','{"eventType":"COMPLETE","eventTime":"2026-03-06T02:00:00+00:00","producer":"urn:tests","run":{"runId":"01bc4818-ff8e-5ab3-a9fc-b09dd015a438","facets":{"airflow":{"dag":null,"dagRun":{"run_id":"day_5"},"task":null,"taskInstance":{}},"parent":{"run":{"runId":"566bbd04-e744-5e54-9c29-69a11fe80bb4"},"job":{"namespace":"jobs","name":"shop"}},"olExtTask":{"code":"same","watched":true,"steps":1}}},"job":{"namespace":"jobs","name":"shop.to_c","facets":{"sql":{"query":"-- 5"}}},"inputs":[{"namespace":"postgres://db:5432","name":"b","facets":{},"inputFacets":{"olExtReads":null}}],"outputs":[{"namespace":"postgres://db:5432","name":"c","facets":null,"outputFacets":{"olExtWrites":null}}]}','c7b066c182c535845e2891be248e4111','b28b0e34e9d209ac9713347651247894',1494937765185336191,1772762400000000,5690126767278007323);
CREATE TABLE ol_ext_keys (
	role INTEGER NOT NULL, 
	subject BIGINT NOT NULL, 
	job BIGINT NOT NULL, 
	PRIMARY KEY (role, subject, job)
);
INSERT INTO "ol_ext_keys" VALUES(0,1234351965193432343,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(0,5690126767278007323,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(0,8161505992631749396,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,12712980343918572,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,18113200875507846,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,916576293811433260,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,1316303902929508963,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,1316303902929508963,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,1358410948658565759,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,2778860685546897755,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3376966770743381352,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,3384973870343797823,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3505137460294097778,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3639665558946622846,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,3947422127400296972,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,4245557420085782408,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,5123211964337837771,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,5123211964337837771,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,5124146993958246336,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,5124146993958246336,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,5600808177807196180,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,5600808177807196180,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,6177755853961711376,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(1,6935140546587343653,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(1,6969846192628271259,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(1,8219692097741515718,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(1,9071336375026272182,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(7,29506318284639723,7978906738017692612);
INSERT INTO "ol_ext_keys" VALUES(7,29506318284639723,9077767126690190109);
INSERT INTO "ol_ext_keys" VALUES(9,2887135986181769224,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(9,7978906738017692612,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(9,8827487460792349655,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(9,9077767126690190109,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(12,7978906738017692612,29506318284639723);
INSERT INTO "ol_ext_keys" VALUES(12,9077767126690190109,29506318284639723);
CREATE TABLE ol_ext_parts (
	id VARCHAR(32) NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "ol_ext_parts" VALUES('4f53cda18c2baa0c0354bb5f9a3ecbe5','[]');
INSERT INTO "ol_ext_parts" VALUES('9a0cb469ae799225bf44c49a8fbb4c79','[[["job","facets","airflow"],{"tasks":{"to_b":{"operator":"PythonOperator","emits_ol_events":true},"to_c":{"operator":"PythonOperator","emits_ol_events":true},"to_y":{"operator":"PythonOperator","emits_ol_events":true},"to_z":{"operator":"PythonOperator","emits_ol_events":true}}}]]');
INSERT INTO "ol_ext_parts" VALUES('b28b0e34e9d209ac9713347651247894','[[["run","facets","airflow","task"],{"operator_class":"SQLOperator","owner":"ana","upstream_task_ids":"[]"}],[["run","facets","airflow","dag"],{"dag_id":"shop"}]]');
INSERT INTO "ol_ext_parts" VALUES('c7b066c182c535845e2891be248e4111','[[["inputs",0,"inputFacets","olExtReads"],{"steps":[{"step":0,"named":["v"],"returned":[]}]}],[["outputs",0,"facets"],{"columnLineage":{"fields":{"v":{"inputFields":[{"namespace":"postgres://db:5432","name":"b","field":"v","transformations":[{"type":"DIRECT","subtype":"IDENTITY","masking":false}]}]}}}}],[["outputs",0,"outputFacets","olExtWrites"],{"steps":[{"step":0,"does":"insert","columns":["v"]}]}]]');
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
INSERT INTO "ol_ext_runs" VALUES(322946844254753848,4374572121507919325,29506318284639723,7539908571395747272,1772582400000000,1772582400000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(1494937765185336191,4630633351391959762,9077767126690190109,4288269974160740480,1772762400000000,1772762400000000,1,1777250058844298670,NULL,2571335863119609658,NULL);
INSERT INTO "ol_ext_runs" VALUES(2113236296138352219,6047103249733477756,9077767126690190109,4288269974160740480,1772503200000000,1772503200000000,1,9011235203493375753,NULL,2571137293721482322,NULL);
INSERT INTO "ol_ext_runs" VALUES(2281669556435507592,4735664356283187179,29506318284639723,7539908571395747272,1772668800000000,1772668800000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(4327129498655558722,9011235203493375753,29506318284639723,7539908571395747272,1772496000000000,1772496000000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(4710794959005603842,8014849006466971093,29506318284639723,7539908571395747272,1772841600000000,1772841600000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(4908129553735156975,1213600686600516331,7978906738017692612,7282190016176556596,1772413200000000,1772413200000000,1,2211566676590818339,NULL,5166522901450628835,NULL);
INSERT INTO "ol_ext_runs" VALUES(5554256677544211333,5566168610094464223,7978906738017692612,7282190016176556596,1772758800000000,1772758800000000,1,1777250058844298670,NULL,2571335863119609658,NULL);
INSERT INTO "ol_ext_runs" VALUES(5724646572677755790,2089782389048161961,9077767126690190109,4288269974160740480,1772676000000000,1772676000000000,1,4735664356283187179,NULL,1491483838454063607,NULL);
INSERT INTO "ol_ext_runs" VALUES(6312692000571042435,1777250058844298670,29506318284639723,7539908571395747272,1772755200000000,1772755200000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(6336453612590502630,5634677638918962987,7978906738017692612,7282190016176556596,1772586000000000,1772586000000000,1,4374572121507919325,NULL,3953272579428941254,NULL);
INSERT INTO "ol_ext_runs" VALUES(6914259756193180743,258786456154892015,7978906738017692612,7282190016176556596,1772672400000000,1772672400000000,1,4735664356283187179,NULL,1491483838454063607,NULL);
INSERT INTO "ol_ext_runs" VALUES(6997938741340294319,5407845476866220796,9077767126690190109,4288269974160740480,1772589600000000,1772589600000000,1,4374572121507919325,NULL,3953272579428941254,NULL);
INSERT INTO "ol_ext_runs" VALUES(7730443444447664203,211528267370125062,7978906738017692612,7282190016176556596,1772499600000000,1772499600000000,1,9011235203493375753,NULL,2571137293721482322,NULL);
INSERT INTO "ol_ext_runs" VALUES(7953337395608592226,2211566676590818339,29506318284639723,7539908571395747272,1772409600000000,1772409600000000,1,NULL,NULL,NULL,NULL);
INSERT INTO "ol_ext_runs" VALUES(8316141776498926312,3553856034484092362,7978906738017692612,7282190016176556596,1772845200000000,1772845200000000,1,8014849006466971093,NULL,2888001486545410580,NULL);
INSERT INTO "ol_ext_runs" VALUES(8469006858337067961,5454969794199785990,9077767126690190109,4288269974160740480,1772848800000000,1772848800000000,1,8014849006466971093,NULL,2888001486545410580,NULL);
INSERT INTO "ol_ext_runs" VALUES(9222177167310173626,4388767777494757782,9077767126690190109,4288269974160740480,1772416800000000,1772416800000000,1,2211566676590818339,NULL,5166522901450628835,NULL);
CREATE TABLE ol_ext_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT ol_ext_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "ol_ext_version" VALUES('1');
CREATE INDEX ix_ol_ext_events_details ON ol_ext_events (details);
CREATE INDEX ix_ol_ext_events_datasets ON ol_ext_events (datasets);
CREATE INDEX ix_ol_ext_events_run ON ol_ext_events (run);
CREATE INDEX ix_ol_ext_runs_run_id ON ol_ext_runs (run_id);
CREATE INDEX ix_ol_ext_runs_ended ON ol_ext_runs (job, ended, began, kind, parent);
CREATE INDEX ix_ol_ext_runs_began ON ol_ext_runs (job, began);
CREATE INDEX ix_ol_ext_runs_nested ON ol_ext_runs (root) WHERE root IS NOT NULL;
COMMIT;

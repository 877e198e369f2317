CREATE TABLE {{ params.name }} (a int); this is no SQL

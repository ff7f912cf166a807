PRAGMA application_id = 1148152431;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE tasks (
  id INTEGER PRIMARY KEY,
  program TEXT NOT NULL,   -- The fingerprint of the kernel, with its fixed sizes put in.
  typical TEXT NOT NULL,   -- For each open size in turn, its typical value or a dash.
  processor TEXT NOT NULL,
  target TEXT NOT NULL,
  compiler TEXT NOT NULL,
  threads INTEGER NOT NULL,
  UNIQUE (program, typical, processor, target, compiler, threads));
INSERT INTO tasks VALUES(1,'f4243f4ebf421db58da742fd1691cec7','32','AMD EPYC (family 25, model 1, AVX2)','host','gcc 12.2.0',1);
CREATE TABLE spellings (
  id INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  family TEXT NOT NULL,    -- The fingerprint of the kernel, with no size fixed.
  kernel TEXT NOT NULL,
  fixed TEXT NOT NULL,     -- Names and values in turn, with spaces between.
  typical TEXT NOT NULL);
INSERT INTO spellings VALUES(1,1,'e26dd9382a09079650b98e88dd8de823',replace('kernel softmax(x: f32[N, M]) -> y: f32[N, M]:\n    top[i] = max[j](x[i, j])\n    e[i, j] = exp(x[i, j] - top[i])\n    total[i] = sum[j](e[i, j])\n    y[i, j] = e[i, j] / total[i]\n','\n',char(10)),'M 100','N 32');
CREATE TABLE lines (id INTEGER PRIMARY KEY, line TEXT NOT NULL UNIQUE);
INSERT INTO lines VALUES(1,'open top');
INSERT INTO lines VALUES(2,'open e');
INSERT INTO lines VALUES(3,'open total');
INSERT INTO lines VALUES(4,'open y');
INSERT INTO lines VALUES(5,'fuse top.i e.i');
INSERT INTO lines VALUES(6,'fuse top.i total.i');
INSERT INTO lines VALUES(7,'fuse top.i y.i');
INSERT INTO lines VALUES(8,'shrink top');
INSERT INTO lines VALUES(9,'shrink e');
INSERT INTO lines VALUES(10,'shrink total');
INSERT INTO lines VALUES(11,'reorder total.sum e.j');
INSERT INTO lines VALUES(12,'fuse e.j total.j');
INSERT INTO lines VALUES(13,'vectorise top.j 32');
INSERT INTO lines VALUES(14,'vectorise e.j 32');
INSERT INTO lines VALUES(15,'reciprocal y.j');
INSERT INTO lines VALUES(16,'hoist y.j');
INSERT INTO lines VALUES(17,'vectorise y.j 32');
CREATE TABLE measurements (
  id INTEGER PRIMARY KEY,
  spelling INTEGER NOT NULL REFERENCES spellings,
  is_best INTEGER NOT NULL,  -- A task has at most one such row, which is no part of its history.
  program TEXT NOT NULL,
  fate TEXT NOT NULL,
  seconds REAL NOT NULL,
  expert_seconds REAL NOT NULL,
  search_seconds REAL NOT NULL,
  fault TEXT NOT NULL,
  extra_moves INTEGER NOT NULL,
  schedule TEXT NOT NULL,    -- Ids of lines, with spaces between.
  choices TEXT NOT NULL);
INSERT INTO measurements VALUES(1,1,0,'9b625df05f3eca2c68c3768d8adf00ce','timed',3.1628000000000000249e-06,3.1628000000000000249e-06,0.51646880299999997632,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17','');
INSERT INTO measurements VALUES(2,1,1,'9b625df05f3eca2c68c3768d8adf00ce','timed',3.1628000000000000249e-06,3.1628000000000000249e-06,0.51646880299999997632,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17','');
CREATE INDEX spellings_by_task ON spellings (task);
CREATE INDEX spellings_by_family ON spellings (family);
CREATE INDEX measurements_by_spelling ON measurements (spelling, is_best);
COMMIT;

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
INSERT INTO lines VALUES(18,'overlap top.i	2');
INSERT INTO lines VALUES(19,'interleave top.i 2');
INSERT INTO lines VALUES(20,'overlap top.i	4');
INSERT INTO lines VALUES(21,'interleave top.i 4');
INSERT INTO lines VALUES(22,'shape e.j	e.j 16');
INSERT INTO lines VALUES(23,'vectorise e.j 16');
INSERT INTO lines VALUES(24,'shape y.j	y.j 24');
INSERT INTO lines VALUES(25,'vectorise y.j 24');
INSERT INTO lines VALUES(26,'shape e.j	e.j 24');
INSERT INTO lines VALUES(27,'vectorise e.j 24');
INSERT INTO lines VALUES(28,'shape top.j	top.j 24');
INSERT INTO lines VALUES(29,'vectorise top.j 24');
INSERT INTO lines VALUES(30,'shape y.j	y.j 16');
INSERT INTO lines VALUES(31,'vectorise y.j 16');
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
INSERT INTO measurements VALUES(1,1,0,'9b625df05f3eca2c68c3768d8adf00ce','timed',2.3158899082568809037e-06,2.3158899082568809037e-06,0.30146488799999998642,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17','');
INSERT INTO measurements VALUES(3,1,0,'8f7036a75ae28ac44246cba622b66c19','timed',3.3744081621768350703e-06,3.1966153846153846072e-06,1.6629639430000000555,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 21','20');
INSERT INTO measurements VALUES(4,1,0,'72009e5cfbc9b5ceb1384cd4ec36fca1','timed',3.2140598246315810304e-06,3.2403116005616004889e-06,1.6649282499999999984,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 23 15 16 17','22');
INSERT INTO measurements VALUES(5,1,0,'6a11ed583f9ef056053ce146e8d1f1e4','timed',3.1350423192948305049e-06,3.1118271341463414245e-06,1.6667535259999999297,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 25','24');
INSERT INTO measurements VALUES(6,1,0,'c6685c5446a858cd3e501ba11543a4f8','timed',3.0768509415606269132e-06,3.1966153846153846072e-06,1.6685027409999999559,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 19','18');
INSERT INTO measurements VALUES(7,1,0,'cf148ac65cab303e7ba8fc16515c9ba7','timed',3.1939498266518021631e-06,3.1418486842105267868e-06,1.6701534700000000288,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 27 15 16 17','26');
INSERT INTO measurements VALUES(8,1,0,'5f6b46d7ec9b439fedad11b693fd9378','timed',3.1452341332973627924e-06,3.1445388157894736788e-06,1.6720644069999999192,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 29 14 15 16 17','28');
INSERT INTO measurements VALUES(10,1,0,'f62665ff4bfb1d698cd8c81e19f86515','timed',2.8783291622005635818e-06,3.4595587401558965455e-06,2.5058547240000001998,'',1,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 19 23','18');
INSERT INTO measurements VALUES(11,1,0,'107fe58a588bbf0ce1695d4f22634e36','timed',3.0815931772817997996e-06,3.1801221157355817484e-06,2.5078272259999998539,'',0,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 31 19','18 30');
INSERT INTO measurements VALUES(12,1,1,'f62665ff4bfb1d698cd8c81e19f86515','timed',2.6822056746361267842e-06,3.0312005870841489082e-06,2.5058547240000001998,'',1,'1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 19 23','18');
CREATE INDEX spellings_by_task ON spellings (task);
CREATE INDEX spellings_by_family ON spellings (family);
CREATE INDEX measurements_by_spelling ON measurements (spelling, is_best);
COMMIT;

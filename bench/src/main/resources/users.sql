-- A wide table of @rows made-up people. It needs MariaDB's sequence engine.
CREATE TABLE users (
  id BIGINT NOT NULL PRIMARY KEY,
  address TEXT NOT NULL,
  occupation VARCHAR(60) NOT NULL,
  gender VARCHAR(20) NOT NULL,
  academic_degree VARCHAR(20) NOT NULL,
  weight INT NOT NULL,
  created_at TIMESTAMP NULL,
  language VARCHAR(30) NOT NULL,
  telephone VARCHAR(30) NOT NULL,
  title VARCHAR(10) NOT NULL,
  updated_at TIMESTAMP NULL,
  nationality VARCHAR(30) NOT NULL,
  blood_type VARCHAR(3) NOT NULL,
  name VARCHAR(60) NOT NULL,
  age INT NOT NULL,
  email VARCHAR(80) NOT NULL,
  height DOUBLE NOT NULL
) DEFAULT CHARSET = utf8mb4;

INSERT INTO users
SELECT seq,
       CONCAT('{"street": "', a % 2000, ' ', LEFT(h, 9), ' Road", "city": "', LEFT(MD5(b % 3000), 10),
              '", "postal_code": "', 10000 + a % 90000, '", "country": "', ELT(1 + b % 4, 'US', 'DE', 'JP', 'BR'), '"}'),
       ELT(1 + a % 5, 'Site surveyor', 'Ambulance driver', 'Pastry cook', 'Translator', 'Lift engineer'),
       ELT(1 + b % 3, 'Female', 'Male', 'Other'),
       ELT(1 + a % 3, 'Bachelor', 'Master', 'PhD'),
       45 + b % 70,
       TIMESTAMP '2015-01-01 00:00:00' + INTERVAL a SECOND,
       ELT(1 + b % 7, 'English', 'German', 'Japanese', 'Portuguese', 'Hindi', 'Swahili', 'Finnish'),
       CONCAT('+1-', 200 + a % 800, '-', 1000000 + b % 9000000),
       ELT(1 + a % 4, 'Ms.', 'Mr.', 'Dr.', 'Prof.'),
       TIMESTAMP '2024-01-01 00:00:00' + INTERVAL b DIV 10 SECOND,
       ELT(1 + b % 5, 'American', 'German', 'Japanese', 'Brazilian', 'Kenyan'),
       ELT(1 + a % 8, 'O+', 'O-', 'A+', 'A-', 'B+', 'B-', 'AB+', 'AB-'),
       CONCAT(LEFT(MD5(a % 5000), 6), ' ', LEFT(MD5(b % 50000), 9)),
       16 + a % 70,
       CONCAT(RIGHT(h, 12), '@example.com'),
       1.5 + b % 50 / 100
FROM (SELECT seq, MD5(seq) AS h, CRC32(seq) DIV 16 AS a, CRC32(MD5(seq)) DIV 16 AS b
      FROM seq_1_to_1000000000 WHERE seq <= @rows) seeded;

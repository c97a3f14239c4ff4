-- The tables behind an application's list pages. `activity` is filled from a CSV file.
CREATE TABLE tenants (
  id INT NOT NULL PRIMARY KEY,
  name VARCHAR(60) NOT NULL,
  plan VARCHAR(12) NOT NULL
) DEFAULT CHARSET = utf8mb4;

CREATE TABLE users (
  id INT NOT NULL PRIMARY KEY,
  tenant_id INT NOT NULL,
  name VARCHAR(60) NOT NULL,
  email VARCHAR(100) NOT NULL,
  role VARCHAR(12) NOT NULL,
  KEY by_tenant (tenant_id)
) DEFAULT CHARSET = utf8mb4;

CREATE TABLE activity (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  tenant_id INT NOT NULL,
  user_id INT NULL,
  action VARCHAR(12) NOT NULL,
  title VARCHAR(120) NOT NULL,
  cost DECIMAL(10, 2) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  payload JSON NOT NULL,
  KEY by_tenant (tenant_id, created_at),
  KEY by_user (user_id),
  KEY by_time (created_at)
) DEFAULT CHARSET = utf8mb4;

INSERT INTO tenants SELECT seq, CONCAT('Tenant ', seq), ELT(1 + seq % 4, 'free', 'team', 'business', 'enterprise') FROM seq_0_to_499;

-- Each tenant has ten users.
INSERT INTO users
SELECT seq, seq DIV 10, CONCAT('User ', seq), CONCAT('user', seq, '@example.com'), ELT(1 + CRC32(seq) % 4, 'owner', 'editor', 'viewer', 'guest')
FROM seq_0_to_4999;

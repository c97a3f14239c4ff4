<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.coldgate</groupId>
    <artifactId>coldgate</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>coldgate-planner</artifactId>
  <description>The MySQL lexer, statement routing, the merge and stage paths, and the SQL functions.</description>

  <dependencies>
    <dependency>
      <groupId>io.coldgate</groupId>
      <artifactId>coldgate-storage</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.calcite</groupId>
      <artifactId>calcite-core</artifactId>
      <version>1.42.0</version>
    </dependency>
  </dependencies>
</project>

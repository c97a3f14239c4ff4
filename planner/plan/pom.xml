<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.coldgate</groupId>
    <artifactId>coldgate</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>coldgate-plan</artifactId>
  <description>Binding, planning with Calcite, pruning and rewrites.</description>

  <dependencies>
    <dependency>
      <groupId>io.coldgate</groupId>
      <artifactId>coldgate-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.coldgate</groupId>
      <artifactId>coldgate-archive</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.coldgate</groupId>
      <artifactId>coldgate-sql</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.calcite</groupId>
      <artifactId>calcite-core</artifactId>
      <version>1.42.0</version>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
    </dependency>
    <dependency>
      <groupId>io.trino.tpch</groupId>
      <artifactId>tpch</artifactId>
      <version>1.2</version>
      <scope>test</scope>
      <exclusions>
        <!-- Calcite brings a newer one. -->
        <exclusion>
          <groupId>com.google.guava</groupId>
          <artifactId>guava</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>

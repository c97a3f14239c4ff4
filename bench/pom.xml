<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.coldgate</groupId>
    <artifactId>coldgate</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>coldgate-bench</artifactId>
  <description>Micro-benchmarks.</description>

  <dependencies>
    <dependency>
      <groupId>io.coldgate</groupId>
      <artifactId>coldgate-planner</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
  </dependencies>
</project>

# From the repository's root: docker build -f docker/Dockerfile -t coldgate .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mkdir /coldgate && tar -xzf "$(scripts/dist)" -C /coldgate --strip-components=1 --no-same-owner

FROM build AS build-s3
RUN mvn -B -q -pl gateway/s3proxy dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=/s3proxy

# For compose.yaml: the S3 server that the tests use. Each folder in /data is a bucket.
FROM eclipse-temurin:17-jre AS s3
COPY --from=build-s3 /s3proxy /opt/s3proxy
COPY docker/s3proxy.properties /etc/
RUN install -d -o 10001 -g 10001 /data /data/coldgate
USER 10001:10001
VOLUME /data

FROM eclipse-temurin:17-jre AS coldgate
RUN groupadd --gid 10001 coldgate && useradd --uid 10001 --gid 10001 --create-home coldgate
COPY --from=build /coldgate /opt/coldgate
ENV PATH=/opt/coldgate/bin:$PATH
USER 10001:10001
# Commands read coldgate.yaml from here.
WORKDIR /etc/coldgate
EXPOSE 3307 9307
# With bash alone, so that the image needs no HTTP client. It expects `monitor` on its default port.
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/9307 && printf 'GET /ready HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [[ $status == 200 ]]"]
ENTRYPOINT ["coldgate"]
CMD ["serve"]

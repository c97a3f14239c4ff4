package io.coldgate.gateway.e2e.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import io.coldgate.archive.store.S3Store;
import io.coldgate.archive.store.StoreUnavailableException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What is sent to another maker's store, and how its answers are explained. */
class S3RequestsTest {
    private final List<Headers> requests = new CopyOnWriteArrayList<>();
    private volatile int status = 200;
    private HttpServer server;

    @BeforeEach
    void listen() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.getRequestBody().readAllBytes();
            requests.add(exchange.getRequestHeaders());
            exchange.sendResponseHeaders(status, -1);
            exchange.close();
        });
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private void put(String region) {
        URI endpoint = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
        try (S3Store store = new S3Store("bucket", "", new S3Store.Settings(endpoint, region, true))) {
            store.put("key", "abc".getBytes(UTF_8));
        }
    }

    @Test
    void anUploadCarriesItsChecksum() {
        put("us-east-1");
        // RFC 1321 gives the digest of "abc" as 900150983cd24fb0d6963f7d28e17f72.
        assertThat(requests.get(0).getFirst("Content-MD5")).isEqualTo("kAFQmDzST7DWlj99KOF/cg==");
    }

    @Test
    void theSdksRegionCountsUnlessTheFileNamesOne() {
        // The SDK reads this property in the same step as AWS_REGION.
        System.setProperty("aws.region", "eu-north-1");
        try {
            put(null);
            put("auto");
        } finally {
            System.clearProperty("aws.region");
        }
        assertThat(requests.get(0).getFirst("Authorization")).contains("/eu-north-1/s3/");
        assertThat(requests.get(1).getFirst("Authorization")).contains("/auto/s3/");
    }

    @Test
    @Tag("slow")
    void throttlingIsAPassingFailureAndNotBlamedOnTheCredentials() {
        status = 429;
        assertThatThrownBy(() -> put("auto"))
                .isInstanceOf(StoreUnavailableException.class)
                .hasMessageContaining("limiting the rate")
                .hasMessageNotContaining("credentials");
        status = 403;
        assertThatThrownBy(() -> put("auto"))
                .isNotInstanceOf(StoreUnavailableException.class)
                .hasMessageContaining("credentials");
    }
}

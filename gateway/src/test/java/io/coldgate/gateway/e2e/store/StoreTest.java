package io.coldgate.gateway.e2e.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.gateway.testing.Installation;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listing and deleting, in a folder and on an S3 server without versions. */
class StoreTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aListingHasOneLevelAndADeleteOneObject(boolean s3) {
        try (Installation app = new Installation("stored");
                ObjectStore store =
                        (s3 ? app.onS3() : app).configure("").configuration().openStore()) {
            List.of("a/one", "a/one.moved", "a/b/two", "ab/three").forEach(key -> store.put(key, key.getBytes(UTF_8)));
            assertThat(store.list("a/")).isEqualTo(Map.of("one", 5L, "one.moved", 11L));
            assertThat(store.folders("a/")).containsExactly("b");
            assertThat(store.list("absent/")).isEmpty();
            assertThat(store.withOldVersions("a/")).isEmpty();
            store.deleteOldVersions("a/one.moved");
            store.delete("a/one");
            store.delete("a/one");
            assertThat(store.list("a/")).containsOnlyKeys("one.moved");
        }
    }
}

package io.coldgate.archive.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.store.FolderStore;
import io.coldgate.core.json.Json;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FormatVersionTest {
    @TempDir
    Path folder;

    private List<ThrowingCallable> readers(String json) {
        FolderStore store = new FolderStore(folder);
        store.put(Manifest.NAME, json.getBytes(UTF_8));
        return List.of(
                () -> Manifest.read(store, Manifest.NAME),
                () -> Manifest.head(store, ""),
                () -> FileIndex.decode(Zstd.compress(json.getBytes(UTF_8))));
    }

    @Test
    void aNewerFormatAsksForAnUpgradeWhateverItsFields() {
        for (ThrowingCallable reader : readers("{\"layout\": {\"version\": 1}, \"version\": 99, \"owner\": [1]}")) {
            assertThatThrownBy(reader)
                    .isNotInstanceOf(Json.Unreadable.class)
                    .hasMessageEndingWith("has format version 99; upgrade Coldgate");
        }
    }

    @Test
    void damageIsStillCalledDamage() {
        for (ThrowingCallable reader : readers("{\"versi")) {
            assertThatThrownBy(reader).isInstanceOf(Json.Unreadable.class);
        }
    }
}

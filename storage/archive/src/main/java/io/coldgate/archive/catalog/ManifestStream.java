package io.coldgate.archive.catalog;

import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.json.Json;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.AbstractList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads a manifest of any length in little memory. */
public final class ManifestStream {
    private static final int CHUNK_BYTES = 1 << 20;

    private ManifestStream() {}

    /**
     * Reads the manifest without its list of files, which are passed to {@code each} in order. Empty if there is no
     * manifest.
     *
     * @throws Json.Unreadable also if a job replaces it meanwhile
     */
    public static Optional<Manifest> read(ObjectStore store, ArchivedTable table, Consumer<ArchiveFile> each) {
        String key = table.key(Manifest.NAME);
        try {
            store.read(key, CHUNK_BYTES, 1);
        } catch (DamagedFileException missingOrShorter) {
            Optional<Manifest> whole = Manifest.read(store, key);
            whole.ifPresent(manifest -> manifest.files().forEach(each));
            return whole.map(manifest -> manifest.withFiles(List.of()));
        }
        long size = store.list(table.prefix()).getOrDefault(Manifest.NAME, 0L);
        List<InputStream> chunks = new AbstractList<>() {
            @Override
            public int size() {
                return Math.toIntExact((size + CHUNK_BYTES - 1) / CHUNK_BYTES);
            }

            @Override
            public InputStream get(int index) {
                long offset = (long) index * CHUNK_BYTES;
                return new ByteArrayInputStream(store.read(key, offset, (int) Math.min(CHUNK_BYTES, size - offset)));
            }
        };
        return Optional.of(Json.readStreaming(
                new SequenceInputStream(Collections.enumeration(chunks)),
                Manifest.class,
                "files",
                ArchiveFile.class,
                each,
                store.locate(key)));
    }
}

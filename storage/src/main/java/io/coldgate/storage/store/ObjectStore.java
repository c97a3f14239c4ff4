package io.coldgate.storage.store;

import org.jspecify.annotations.Nullable;

/** Where files live. Keys are made of segments that {@link ObjectKeys} wrote, with {@code /} between. */
public interface ObjectStore extends AutoCloseable {
    /** Fails, saying why, unless the store can be reached. Changes nothing. */
    void probe();

    /** Writes an object. When this returns it is durable; a reader sees all of it or none. */
    void put(String key, byte[] content);

    /** Null if there is no such object. */
    byte @Nullable [] get(String key);

    /** Exactly {@code length} bytes, or a {@link DamagedFileException} if the object is missing or shorter. */
    byte[] read(String key, long offset, int length);

    /** The object's address, as other programs know it. */
    String locate(String key);

    @Override
    void close();
}

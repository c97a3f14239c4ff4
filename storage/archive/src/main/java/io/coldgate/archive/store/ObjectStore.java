package io.coldgate.archive.store;

import java.util.List;
import java.util.Map;
import java.util.Set;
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

    /** The size of each object directly in a folder, by name. A folder's key ends in {@code /}. */
    Map<String, Long> list(String folder);

    /** The names of the folders directly in a folder. */
    List<String> folders(String folder);

    /** Removes an object, which need not exist. A bucket with versioning keeps its content as an old version. */
    void delete(String key);

    /** The names in a folder under which the store keeps content that was overwritten or deleted. */
    Set<String> withOldVersions(String folder);

    /** Removes every version of an object but the current one; of a deleted object, all of them. */
    void deleteOldVersions(String key);

    /** Whether a request's time is mostly waiting, so that it pays to send many at once. */
    boolean isRemote();

    /** The object's address, as other programs know it. */
    String locate(String key);

    @Override
    void close();
}

package io.coldgate.gateway.testing;

import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.store.ObjectStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Passes requests on to a real store, noting each read, and running a hook before it. */
public final class WatchedStore implements ObjectStore {
    /** One ranged request. */
    public record Read(String key, long offset, int length) {}

    private final List<Read> reads = new CopyOnWriteArrayList<>();
    private volatile Consumer<String> beforeRead = key -> {};
    private volatile Consumer<String> beforePut = key -> {};
    private volatile Consumer<String> beforeDelete = key -> {};
    private ObjectStore store;

    public ObjectStore around(ObjectStore real) {
        store = real;
        return this;
    }

    public void beforeRead(Consumer<String> hook) {
        beforeRead = hook;
    }

    public void beforePut(Consumer<String> hook) {
        beforePut = hook;
    }

    public void beforeDelete(Consumer<String> hook) {
        beforeDelete = hook;
    }

    /** The ranged reads of files since the last call. A gateway also reads manifests as it starts. */
    public List<Read> takeReads() {
        List<Read> taken = List.copyOf(reads);
        reads.clear();
        return taken;
    }

    @Override
    public void probe() {
        store.probe();
    }

    @Override
    public void put(String key, byte[] content) {
        beforePut.accept(key);
        store.put(key, content);
    }

    @Override
    public byte[] get(String key) {
        beforeRead.accept(key);
        return store.get(key);
    }

    @Override
    public byte[] read(String key, long offset, int length) {
        beforeRead.accept(key);
        if (!key.endsWith(Manifest.NAME)) {
            reads.add(new Read(key, offset, length));
        }
        return store.read(key, offset, length);
    }

    @Override
    public Map<String, Long> list(String folder) {
        return store.list(folder);
    }

    @Override
    public List<String> folders(String folder) {
        return store.folders(folder);
    }

    @Override
    public void delete(String key) {
        beforeDelete.accept(key);
        store.delete(key);
    }

    @Override
    public Set<String> withOldVersions(String folder) {
        return store.withOldVersions(folder);
    }

    @Override
    public void deleteOldVersions(String key) {
        beforeDelete.accept(key);
        store.deleteOldVersions(key);
    }

    @Override
    public boolean isRemote() {
        return store.isRemote();
    }

    @Override
    public String locate(String key) {
        return store.locate(key);
    }

    @Override
    public void close() {
        store.close();
    }
}

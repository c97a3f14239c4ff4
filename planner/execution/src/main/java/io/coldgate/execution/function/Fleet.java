package io.coldgate.execution.function;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.execution.view.ViewDirectory;
import io.coldgate.plan.view.ViewSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The servers that one gateway fronts, and what the functions that reach across them share. */
public final class Fleet {
    /** A shard's writer, or one of its readers. */
    public interface Member {
        String shard();

        ServerSettings server();

        /** Where the gateway stands in for it. */
        String listening();

        /** Whether one of its accounts, as {@code user@host}, may ask about the other shards. */
        boolean isOperator(String account);

        /** Null while the server has never answered. Never blocks. */
        @Nullable
        ShardServer started();

        /** May block, and throws if the server is not answering. */
        ShardServer reach();
    }

    private final List<Member> members = new CopyOnWriteArrayList<>();
    private final int width;
    private final Semaphore validations;
    private final Map<String, StoreLocation> exports;
    private volatile @Nullable ViewDirectory views;

    /**
     * @param width how many shards one statement asks at once
     * @param validations how many may run in the whole gateway, as each holds a file and its keys
     * @param exports all that SQL may read, by name
     */
    public Fleet(int width, int validations, Map<String, StoreLocation> exports) {
        this.exports = exports;
        this.width = width;
        this.validations = new Semaphore(validations, true);
    }

    public void add(Member member) {
        members.add(member);
    }

    /** Takes a name under {@code exports}, or the location that it has there. */
    Optional<StoreLocation> export(String named) {
        return Optional.ofNullable(exports.get(named))
                .or(() -> exports.values().stream()
                        .filter(export ->
                                export.toString().replaceFirst("/$", "").equals(named.replaceFirst("/$", "")))
                        .findFirst());
    }

    public void setViews(ViewDirectory directory) {
        views = directory;
    }

    List<ViewSettings> views() {
        ViewDirectory known = views;
        return known == null ? List.of() : known.views();
    }

    /** For one of {@link #views}. */
    ViewDirectory viewDirectory() {
        return requireNonNull(views);
    }

    int width() {
        return width;
    }

    List<Member> members() {
        return members;
    }

    public List<Member> writers() {
        return members.stream().filter(member -> !member.server().replica()).toList();
    }

    void validating(Runnable stillWanted, Runnable validation) {
        try {
            while (!validations.tryAcquire(100, TimeUnit.MILLISECONDS)) {
                stillWanted.run();
            }
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
        try {
            validation.run();
        } finally {
            validations.release();
        }
    }
}

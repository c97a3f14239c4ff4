package io.coldgate.jobs.export;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.compare.WorkerMessages;
import io.coldgate.jobs.shuffle.SerializableStage;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.snapshot.ExportException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;

/** A stage for a worker in another process. The worker asks MySQL for collation weights, and reads no row there. */
record ExportStagePlan(String title, String json) implements SerializableStage {
    /** What the JSON holds. */
    record Content(
            ServerSettings server,
            StoreLocation archive,
            StoreLocation export,
            ArchivedTable table,
            SerializedFilter condition,
            SerializedFilter scope,
            StageSettings settings) {}

    static ExportStagePlan of(StageContext place, StoreLocation export, StageSettings settings) {
        StoreLocation archive = StoreLocation.parse(place.shard().store().locate(""), Path.of(""), export.s3())
                .orElseThrow();
        return new ExportStagePlan(
                "coldgate " + settings.kind().name().toLowerCase(Locale.ROOT) + ": "
                        + place.shard().name() + ": " + place.table().name(),
                WorkerMessages.write(new Content(
                        place.shard().server().settings(),
                        archive,
                        export,
                        place.table(),
                        SerializedFilter.of(place.condition()),
                        SerializedFilter.of(place.scope()),
                        settings)));
    }

    @Override
    public Opened open() {
        Content content = WorkerMessages.read(json, Content.class);
        Deque<Runnable> closers = new ArrayDeque<>();
        try {
            ObjectStore archive = content.archive().open();
            closers.push(archive::close);
            if (Manifest.read(archive, content.table()).isEmpty()) {
                throw new ExportException("a worker does not see the archive at " + content.archive()
                        + "; put it on S3, or in a folder that every worker has");
            }
            ObjectStore export = content.export().open();
            closers.push(export::close);
            Shard shard = Shard.connect(content.table().shard(), content.server(), List.of(), archive);
            closers.push(shard::close);
            TableLayout layout = content.table().layout();
            ShuffleStage stage = content.settings()
                    .stage(new StageContext(
                            shard,
                            content.table(),
                            export,
                            content.condition().bind(layout, shard.orders()),
                            content.scope().bind(layout, shard.orders())));
            return new Opened() {
                @Override
                public ShuffleStage stage() {
                    return stage;
                }

                @Override
                public void close() {
                    closers.forEach(Runnable::run);
                }
            };
        } catch (RuntimeException e) {
            closers.forEach(Runnable::run);
            throw e;
        }
    }

    /** The JSON has a password. */
    @Override
    public String toString() {
        return title;
    }
}

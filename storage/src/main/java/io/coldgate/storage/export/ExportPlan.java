package io.coldgate.storage.export;

import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.Manifest;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.mysql.ServerSettings;
import io.coldgate.storage.shuffle.Stage;
import io.coldgate.storage.shuffle.StagePlan;
import io.coldgate.storage.store.Location;
import io.coldgate.storage.store.ObjectStore;
import io.coldgate.storage.table.TableLayout;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;

/** A stage for a worker in another process. The worker asks MySQL for collation weights, and reads no row there. */
record ExportPlan(String title, String json) implements StagePlan {
    /** What the JSON holds. */
    record Content(
            ServerSettings server,
            Location archive,
            Location export,
            ArchivedTable table,
            FilterForm condition,
            FilterForm scope,
            StageSettings settings) {}

    static ExportPlan of(Workplace place, Location export, StageSettings settings) {
        Location archive = Location.parse(place.shard().store().locate(""), Path.of(""), export.s3())
                .orElseThrow();
        return new ExportPlan(
                "coldgate " + settings.kind().name().toLowerCase(Locale.ROOT) + ": "
                        + place.shard().name() + ": " + place.table().name(),
                Messages.write(new Content(
                        place.shard().server().settings(),
                        archive,
                        export,
                        place.table(),
                        FilterForm.of(place.condition()),
                        FilterForm.of(place.scope()),
                        settings)));
    }

    @Override
    public Opened open() {
        Content content = Messages.read(json, Content.class);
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
            Stage stage = content.settings()
                    .stage(new Workplace(
                            shard,
                            content.table(),
                            export,
                            content.condition().bind(layout, shard.orders()),
                            content.scope().bind(layout, shard.orders())));
            return new Opened() {
                @Override
                public Stage stage() {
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

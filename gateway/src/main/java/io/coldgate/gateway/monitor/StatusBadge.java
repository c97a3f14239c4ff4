package io.coldgate.gateway.monitor;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.stats.TableStatsStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A word or two in a colour, and a sentence beside them.
 *
 * @param percent for a bar of progress
 */
record StatusBadge(
        Tone tone, String label, String detail, @Nullable Integer percent) {
    static final StatusBadge MISSING_TABLE = new StatusBadge(
            Tone.BAD,
            "Missing",
            "It is under `tables`, and does not exist on the server; create it, or correct the configuration.");
    static final StatusBadge READ_ONLY = new StatusBadge(
            Tone.BAD, "Read-only", "Writes fail; turn read_only off, or point the shard's host at the primary.");

    /** Files can be damaged at any time, so a validation is shown as current for only this long. */
    private static final Duration VALIDATION_LASTS = Duration.ofDays(7);

    /** The most urgent first. The names are classes of the style sheet. */
    enum Tone {
        BAD,
        WARN,
        BUSY,
        GOOD,
        PLAIN;

        boolean needsAttention() {
            return this == BAD || this == WARN;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    StatusBadge(Tone tone, String label, String detail) {
        this(tone, label, detail, null);
    }

    /** The job's condition is left out, as it may hold values. */
    static StatusBadge ofJob(TableReport table) {
        TableTotals.LastJob last = table.totals().lastJob();
        if (!table.current()) {
            return new StatusBadge(
                    Tone.PLAIN, "Unknown", "The figures are from " + PageFormats.minute(table.at()) + " UTC.");
        }
        if (last == null || !last.job().state().open()) {
            return table.working()
                    ? new StatusBadge(
                            Tone.BUSY, "Working", "A job holds the table: compact, load, restore or the like.")
                    : ended(last);
        }
        JobRecord job = last.job();
        String of = " of " + HumanNumbers.count(last.copiedRows(), "row");
        long dealtWith = job.purgedRows() + job.keptRows();
        StatusBadge phase = switch (job.state()) {
            case COPYING ->
                new StatusBadge(Tone.BUSY, "Copying", HumanNumbers.count(last.copiedRows(), "row") + " copied so far.");
            case VALIDATING ->
                new StatusBadge(
                        Tone.BUSY,
                        "Validating",
                        HumanNumbers.count(last.validatedRows()) + of + " validated.",
                        PageFormats.percent(last.validatedRows(), last.copiedRows()));
            case PURGING -> {
                long all = dealtWith + table.totals().copiedRows();
                yield new StatusBadge(
                        Tone.BUSY,
                        "Purging",
                        HumanNumbers.count(job.purgedRows()) + " of " + HumanNumbers.count(all, "row") + " purged.",
                        PageFormats.percent(dealtWith, all));
            }
            default ->
                new StatusBadge(
                        table.working() ? Tone.BUSY : Tone.PLAIN,
                        job.state() == JobRecord.State.IMPORTED ? "Imported" : "Copied",
                        HumanNumbers.count(last.copiedRows(), "row") + " to purge with archive --purge.");
        };
        if (table.paused() != null) {
            return new StatusBadge(
                    Tone.WARN, "Paused", "Waiting, as " + table.paused() + ". " + phase.detail(), phase.percent());
        }
        return table.interrupted()
                ? new StatusBadge(
                        Tone.WARN,
                        "Interrupted",
                        phase.detail() + " Running the command again resumes it.",
                        phase.percent())
                : phase;
    }

    private static StatusBadge ended(TableTotals.@Nullable LastJob last) {
        if (last == null) {
            return new StatusBadge(Tone.PLAIN, "None yet", "");
        }
        JobRecord job = last.job();
        String detail = HumanNumbers.count(job.purgedRows(), "row") + " purged, "
                + PageFormats.ago(PageFormats.instant(job.updatedAt())) + ".";
        return job.state() == JobRecord.State.DONE
                ? new StatusBadge(Tone.GOOD, "Done", detail)
                : new StatusBadge(Tone.PLAIN, "Given up", detail);
    }

    static StatusBadge ofValidation(TableReport table) {
        TableStatsStore.Validation last = table.validation();
        if (table.notes() == null) {
            return new StatusBadge(Tone.PLAIN, "Unknown", "The store has not been read.");
        }
        if (last == null) {
            return new StatusBadge(
                    Tone.PLAIN, "Not run", table.totals().files() == 0 ? "" : "Only each copy was validated.");
        }
        String detail = HumanNumbers.count(last.rows(), "row") + " checked"
                + (last.againstExport() ? " against an export, " : ", ")
                + PageFormats.ago(Instant.ofEpochSecond(last.at())) + ".";
        if (last.differences() > 0) {
            return new StatusBadge(
                    Tone.BAD,
                    HumanNumbers.count(last.differences(), "difference"),
                    detail + " `coldgate validate` lists them; run it again once they are mended.");
        }
        if (table.refused()) {
            return new StatusBadge(Tone.PLAIN, "Outdated", detail + " The table is refused now.");
        }
        return Instant.ofEpochSecond(last.at()).plus(VALIDATION_LASTS).isBefore(Instant.now())
                ? new StatusBadge(Tone.PLAIN, "Outdated", detail + " Run `coldgate validate` again.")
                : new StatusBadge(Tone.GOOD, "Clean", detail);
    }

    static StatusBadge ofRefusal(boolean onlyWrites, String reason) {
        return new StatusBadge(Tone.BAD, onlyWrites ? "Refusing writes" : "Refusing statements", reason);
    }

    static StatusBadge ofInsertTrigger(TableName trigger) {
        return new StatusBadge(
                Tone.BAD,
                "Refusing writes",
                "Archived rows cannot be changed, as an INSERT trigger would fire for them; " + Triggers.remedy(trigger)
                        + ".");
    }

    static StatusBadge ofRefusedWrite(CatalogSnapshot.WriteDependency reach) {
        return new StatusBadge(
                Tone.BAD,
                "Refusing writes",
                "Every " + String.join(" and ", reach.path().events()) + " fails, as it could reach archived rows of "
                        + reach.archive().name() + " through " + reach.path().through()
                        + "; drop the trigger, and do its work in the client.");
    }

    static StatusBadge ofStoreFailure(String failure) {
        return new StatusBadge(
                Tone.BAD,
                "Failing",
                "Statements on archived rows fail until it can be read; check it, and the `archive` and `s3` settings: "
                        + failure);
    }

    static StatusBadge ofClient(DirectClientMonitor.Client client) {
        String misses = "It misses the archived rows of " + PageFormats.names(client.tables());
        return client.acknowledged()
                ? new StatusBadge(Tone.PLAIN, "Acknowledged", misses + ".")
                : new StatusBadge(
                        Tone.WARN,
                        "Bypasses the gateway",
                        misses + "; point it at the gateway, or list it under `direct_clients`.");
    }

    /** A view's error may quote a key, so it is shown only through SQL and not on the page. */
    static StatusBadge ofView(ViewStatus view) {
        String lag = view.lagMillis() == null
                ? ""
                : String.format(Locale.ROOT, "%,.1f s behind.", view.lagMillis() / 1000.0);
        return switch (view.state()) {
            case "streaming" -> new StatusBadge(Tone.GOOD, "Streaming", lag);
            case "building" -> new StatusBadge(Tone.BUSY, "Building", lag);
            case "reconciling" -> new StatusBadge(Tone.BUSY, "Reconciling", lag);
            case "failing" ->
                new StatusBadge(Tone.BAD, "Failing", (lag + " SELECT * FROM coldgate.views says why.").strip());
            default -> new StatusBadge(Tone.WARN, "Stopped", (lag + " No gateway is keeping it up.").strip());
        };
    }
}

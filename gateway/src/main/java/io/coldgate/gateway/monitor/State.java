package io.coldgate.gateway.monitor;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.gateway.cli.Figures;
import io.coldgate.storage.catalog.Job;
import io.coldgate.storage.catalog.TableTotals;
import io.coldgate.storage.job.TableNotes;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.table.Triggers;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A word or two in a colour, and a sentence beside them.
 *
 * @param percent for a bar of progress
 */
record State(
        Tone tone, String label, String detail, @Nullable Integer percent) {
    static final State MISSING_TABLE = new State(
            Tone.BAD,
            "Missing",
            "It is under `tables`, and does not exist on the server; create it, or correct the configuration.");
    static final State READ_ONLY = new State(
            Tone.BAD, "Read-only", "Writes fail; turn read_only off, or point the shard's host at the primary.");

    /** Files can be damaged at any time, so a validation vouches for them for this long. */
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

    State(Tone tone, String label, String detail) {
        this(tone, label, detail, null);
    }

    /** The job's condition is left out, as it may hold values. */
    static State ofJob(TableFigures table) {
        TableTotals.LastJob last = table.totals().lastJob();
        if (!table.current()) {
            return new State(Tone.PLAIN, "Unknown", "The figures are from " + Wording.minute(table.at()) + " UTC.");
        }
        if (last == null || !last.job().state().open()) {
            return table.working()
                    ? new State(Tone.BUSY, "Working", "A job holds the table: compact, load, restore or the like.")
                    : ended(last);
        }
        Job job = last.job();
        String of = " of " + Figures.count(last.copiedRows(), "row");
        long dealtWith = job.purgedRows() + job.keptRows();
        State phase = switch (job.state()) {
            case COPYING ->
                new State(Tone.BUSY, "Copying", Figures.count(last.copiedRows(), "row") + " copied so far.");
            case VALIDATING ->
                new State(
                        Tone.BUSY,
                        "Validating",
                        Figures.count(last.validatedRows()) + of + " validated.",
                        Wording.percent(last.validatedRows(), last.copiedRows()));
            case PURGING -> {
                long all = dealtWith + table.totals().copiedRows();
                yield new State(
                        Tone.BUSY,
                        "Purging",
                        Figures.count(job.purgedRows()) + " of " + Figures.count(all, "row") + " purged.",
                        Wording.percent(dealtWith, all));
            }
            default ->
                new State(
                        table.working() ? Tone.BUSY : Tone.PLAIN,
                        job.state() == Job.State.IMPORTED ? "Imported" : "Copied",
                        Figures.count(last.copiedRows(), "row") + " to purge with archive --purge.");
        };
        if (table.paused() != null) {
            return new State(
                    Tone.WARN, "Paused", "Waiting, as " + table.paused() + ". " + phase.detail(), phase.percent());
        }
        return table.interrupted()
                ? new State(
                        Tone.WARN,
                        "Interrupted",
                        phase.detail() + " Running the command again resumes it.",
                        phase.percent())
                : phase;
    }

    private static State ended(TableTotals.@Nullable LastJob last) {
        if (last == null) {
            return new State(Tone.PLAIN, "None yet", "");
        }
        Job job = last.job();
        String detail = Figures.count(job.purgedRows(), "row") + " purged, "
                + Wording.ago(Wording.instant(job.updatedAt())) + ".";
        return job.state() == Job.State.DONE
                ? new State(Tone.GOOD, "Done", detail)
                : new State(Tone.PLAIN, "Given up", detail);
    }

    static State ofValidation(TableFigures table) {
        TableNotes.Validation last = table.validation();
        if (table.notes() == null) {
            return new State(Tone.PLAIN, "Unknown", "The store has not been read.");
        }
        if (last == null) {
            return new State(Tone.PLAIN, "Not run", table.totals().files() == 0 ? "" : "Only each copy was validated.");
        }
        String detail =
                Figures.count(last.rows(), "row") + " checked" + (last.againstExport() ? " against an export, " : ", ")
                        + Wording.ago(Instant.ofEpochSecond(last.at())) + ".";
        if (last.differences() > 0) {
            return new State(
                    Tone.BAD,
                    Figures.count(last.differences(), "difference"),
                    detail + " `coldgate validate` lists them; run it again once they are mended.");
        }
        if (table.refused()) {
            return new State(Tone.PLAIN, "Outdated", detail + " The table is refused now.");
        }
        return Instant.ofEpochSecond(last.at()).plus(VALIDATION_LASTS).isBefore(Instant.now())
                ? new State(Tone.PLAIN, "Outdated", detail + " Run `coldgate validate` again.")
                : new State(Tone.GOOD, "Clean", detail);
    }

    static State ofRefusal(boolean onlyWrites, String reason) {
        return new State(Tone.BAD, onlyWrites ? "Refusing writes" : "Refusing statements", reason);
    }

    static State ofInsertTrigger(TableName trigger) {
        return new State(
                Tone.BAD,
                "Refusing writes",
                "Archived rows cannot be changed, as an INSERT trigger would fire for them; " + Triggers.remedy(trigger)
                        + ".");
    }

    static State ofRefusedWrite(CatalogSnapshot.WriteReach reach) {
        return new State(
                Tone.BAD,
                "Refusing writes",
                "Every " + String.join(" and ", reach.path().events()) + " fails, as it could reach archived rows of "
                        + reach.archive().name() + " through " + reach.path().through()
                        + "; drop the trigger, and do its work in the client.");
    }

    static State ofStoreFailure(String failure) {
        return new State(
                Tone.BAD,
                "Failing",
                "Statements on archived rows fail until it can be read; check it, and the `archive` and `s3` settings: "
                        + failure);
    }

    static State ofClient(DirectWatch.Client client) {
        String misses = "It misses the archived rows of " + Wording.names(client.tables());
        return client.acknowledged()
                ? new State(Tone.PLAIN, "Acknowledged", misses + ".")
                : new State(
                        Tone.WARN,
                        "Bypasses the gateway",
                        misses + "; point it at the gateway, or list it under `direct_clients`.");
    }

    /** A view's problem may quote a key, so it stays in SQL. */
    static State ofView(ViewStatus view) {
        String lag = view.lagMillis() == null
                ? ""
                : String.format(Locale.ROOT, "%,.1f s behind.", view.lagMillis() / 1000.0);
        return switch (view.state()) {
            case "streaming" -> new State(Tone.GOOD, "Streaming", lag);
            case "building" -> new State(Tone.BUSY, "Building", lag);
            case "reconciling" -> new State(Tone.BUSY, "Reconciling", lag);
            case "failing" -> new State(Tone.BAD, "Failing", (lag + " SELECT * FROM coldgate.views says why.").strip());
            default -> new State(Tone.WARN, "Stopped", (lag + " No gateway is keeping it up.").strip());
        };
    }
}

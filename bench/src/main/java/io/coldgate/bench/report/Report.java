package io.coldgate.bench.report;

import java.util.ArrayList;
import java.util.List;

/** The table of results. */
public final class Report {
    private final List<String> lines = new ArrayList<>();

    public void compare(String work, String peer, String unit, Samples ours, Samples theirs, Target target) {
        Samples ratios = target.inverse() ? theirs.over(ours) : ours.over(theirs);
        add(
                work,
                peer,
                Samples.text(ours.median()) + " " + unit,
                Samples.text(theirs.median()) + " " + unit,
                Samples.text(ratios.median()) + "x",
                ratios.spread(),
                target.label(),
                target.verdict(ratios.median()));
    }

    /** A comparison in which Coldgate gave no answer, for this reason. */
    public void miss(String work, String peer, String unit, String reason, Samples theirs, Target target) {
        add(work, peer, reason, Samples.text(theirs.median()) + " " + unit, "", "", target.label(), Target.MISSED);
    }

    /** A figure that has no peer. */
    public void figure(String work, String unit, Samples ours) {
        add(work, "", Samples.text(ours.median()) + " " + unit, "", "", ours.spread(), "", "");
    }

    public void note(String work, String text) {
        add(work, "", text, "", "", "", "", "");
    }

    public void addAll(Report other) {
        lines.addAll(other.lines);
    }

    private void add(String... cells) {
        String line = "| " + String.join(" | ", cells) + " |";
        lines.add(line);
        Log.progress(line);
    }

    public String markdown() {
        return """
                | work | peer | Coldgate | peer's figure | ratio | min–max | must reach | met |
                | --- | --- | ---: | ---: | ---: | ---: | --- | --- |
                """ + String.join("\n", lines) + "\n";
    }
}

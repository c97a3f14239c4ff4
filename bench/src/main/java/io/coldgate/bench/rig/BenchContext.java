package io.coldgate.bench.rig;

import io.coldgate.bench.report.Report;

/** What every benchmark works with. */
public record BenchContext(Workspace workspace, Datasets data, Rounds rounds, Variants variants, Report report) {
    public long rows() {
        return workspace.rows();
    }
}

package io.coldgate.bench;

import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.work.CatalogBench;
import io.coldgate.bench.work.CopyBench;
import io.coldgate.bench.work.ExportBench;
import io.coldgate.bench.work.GroupBench;
import io.coldgate.bench.work.GrowthBench;
import io.coldgate.bench.work.HotPurgeBench;
import io.coldgate.bench.work.HotRowsBench;
import io.coldgate.bench.work.HotTable;
import io.coldgate.bench.work.InsertBench;
import io.coldgate.bench.work.LoadBench;
import io.coldgate.bench.work.LookupBench;
import io.coldgate.bench.work.PagesBench;
import io.coldgate.bench.work.PurgeBench;
import io.coldgate.bench.work.RelayBench;
import io.coldgate.bench.work.S3Bench;
import io.coldgate.bench.work.ScanBench;
import io.coldgate.bench.work.SizeBench;
import io.coldgate.bench.work.TablesBench;
import io.coldgate.bench.work.ValidateBench;
import io.coldgate.bench.work.ViewsBench;
import io.coldgate.bench.work.WritersBench;
import java.util.Locale;

/** The benchmarks, in the order in which they run. */
enum Suite {
    RELAY,
    HOT,
    UUID,
    HOT_PURGE,
    UUID_PURGE,
    PAGES,
    INSERT,
    LOOKUP,
    S3,
    GROUP,
    SCAN,
    COPY,
    USERS,
    VALIDATE,
    EXPORT,
    FLINK,
    PURGE,
    LOAD,
    WRITERS,
    VIEWS,
    CATALOG,
    TABLES,
    GROWTH,
    SIZE;

    void run(BenchContext rig) throws Exception {
        switch (this) {
            case RELAY -> RelayBench.run(rig);
            case HOT -> HotRowsBench.run(rig, HotTable.INTEGER_KEYS);
            case UUID -> HotRowsBench.run(rig, HotTable.UUID_KEYS);
            case HOT_PURGE -> HotPurgeBench.run(rig, HotTable.INTEGER_KEYS);
            case UUID_PURGE -> HotPurgeBench.run(rig, HotTable.UUID_KEYS);
            case PAGES -> PagesBench.run(rig);
            case INSERT -> InsertBench.run(rig);
            case LOOKUP -> LookupBench.run(rig);
            case S3 -> S3Bench.run(rig);
            case GROUP -> GroupBench.run(rig);
            case SCAN -> ScanBench.run(rig);
            case COPY -> CopyBench.history(rig);
            case USERS -> CopyBench.users(rig);
            case VALIDATE -> ValidateBench.run(rig);
            case EXPORT -> ExportBench.run(rig, "local");
            case FLINK -> ExportBench.run(rig, "flink");
            case PURGE -> PurgeBench.run(rig);
            case LOAD -> LoadBench.run(rig);
            case WRITERS -> WritersBench.run(rig);
            case VIEWS -> ViewsBench.run(rig);
            case CATALOG -> CatalogBench.run(rig);
            case TABLES -> TablesBench.run(rig);
            case GROWTH -> GrowthBench.run(rig);
            case SIZE -> SizeBench.run(rig);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

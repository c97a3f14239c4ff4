package io.coldgate.execution.page;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ExplainRow;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.Narrowing;
import io.coldgate.execution.stage.ReadSnapshot;
import io.coldgate.execution.stage.StageRead;
import io.coldgate.plan.page.FirstRows;
import io.coldgate.plan.page.FirstRowsFinder;
import io.coldgate.plan.page.RowCountQuery;
import io.coldgate.plan.path.StagePlan;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Answers a read that the gateway cannot finish itself, with as few archived rows as its limits allow. */
public final class PagedRead {
    /** From this offset on, counting the skipped rows costs less than staging them. */
    private static final long DEEP_OFFSET = 256;

    private static final int MAX_SKIPS = 6;
    private static final int GROWTH = 8;

    /** Where rows can be folded, reading them all soon costs less than sorting larger batches. */
    private static final int MAX_FOLDED_ROUNDS = 2;

    private final ReadContext readContext;
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final QueryContext query;
    private final ReadSnapshot snapshot;
    private final List<FirstRows> blocks;
    private @Nullable StagePlan wholePlan;
    private @Nullable Long foundRows;

    public PagedRead(ReadContext readContext, StatementContext context, CatalogSnapshot catalog, QueryContext query) {
        this.readContext = readContext;
        this.context = context;
        this.catalog = catalog;
        this.query = query;
        this.snapshot = new ReadSnapshot(context, catalog, query);
        // Under LOCK TABLES, a statement cannot name a table twice.
        this.blocks = context.maybeLockedTables() ? List.of() : FirstRowsFinder.find(query);
    }

    public List<ExplainRow> explain(List<ResultColumn> described) {
        StagePlan plan = wholePlan();
        return stage(query, plan, described)
                .explain(table ->
                        blocks.stream().anyMatch(block -> block.table().equals(table) && !isExact(plan, block)));
    }

    /**
     * Returns false, having sent nothing, unless the hot rows alone give the answer. The server need not have accepted
     * the statement yet.
     */
    public boolean runOnHotRows(Supplier<ResultSink> client) {
        return !blocks.isEmpty() && !countsFoundRows() && hotFirst().run(client);
    }

    private HotFirstRead hotFirst() {
        return new HotFirstRead(context, catalog, query, blocks);
    }

    private boolean countsFoundRows() {
        return blocks.stream().anyMatch(block -> block.block().countsFoundRows());
    }

    public boolean hasFirstRows() {
        return !blocks.isEmpty();
    }

    /**
     * Returns false, having sent nothing, if the statement is better answered from all its rows.
     *
     * @param canMerge whether that can be done without staging, which is what a refusal would be about
     */
    public boolean runFirstRows(List<ResultColumn> described, boolean canMerge, ResultSink client) {
        PageSink sink = new PageSink(hidingSnapshot(client));
        try {
            if (hasFirstRows() && runInBatches(wholePlan(), described, sink)) {
                sink.release();
                return true;
            }
        } catch (SqlError e) {
            // The batches evaluate conditions on rows that the statement's own plan may never come to.
            if (e.fatal() || (e.refusal() != null && !canMerge) || sink.hasStarted()) {
                throw e;
            }
            LoggerFactory.getLogger(PagedRead.class).debug("reading in batches failed with error {}", e.code());
            context.overrides().releaseVariables();
        }
        foundRows = null;
        return false;
    }

    /** Stages every row that can matter. */
    public void runWhole(List<ResultColumn> described, ResultSink client) {
        stage(query, wholePlan(), described).run(hidingSnapshot(client));
    }

    /** What {@code FOUND_ROWS()} should say after the statement, or null if the server knows. */
    public @Nullable Long foundRows() {
        return foundRows;
    }

    /** A sink that does not tell the client of a transaction that this has started. */
    public ResultSink hidingSnapshot(ResultSink client) {
        return snapshot.hiddenFrom(client);
    }

    private StagePlan wholePlan() {
        if (wholePlan == null) {
            wholePlan = new StagePlan(query);
        }
        return wholePlan;
    }

    private StageRead stage(QueryContext statement, StagePlan plan, List<ResultColumn> described) {
        return new StageRead(readContext, context, catalog, statement, plan, described, snapshot);
    }

    /** Returns false, having sent nothing, if the statement is better staged whole. */
    private boolean runInBatches(StagePlan whole, List<ResultColumn> described, PageSink sink) {
        FirstRows deep = deepPage();
        if (countsFoundRows()) {
            foundRows = snapshot.hold() ? count(Map.of()) : null;
            if (foundRows == null) {
                return false;
            }
            if (hotFirst().run(() -> StageRead.describedAs(query, described, context, sink))) {
                return true;
            }
        } else if (deep == null && blocks.stream().allMatch(block -> isExact(whole, block))) {
            return false;
        }
        boolean inSnapshot = (deep != null || blocks.stream().anyMatch(PagedRead::passesKeys)) && snapshot.hold();
        List<BatchedBlock> batched = blocks.stream()
                .map(block -> new BatchedBlock(
                        block,
                        new BatchFinder(
                                readContext, context, catalog.handleOf(query.archive(block.table())), query, block),
                        context,
                        inSnapshot))
                .toList();
        BatchedBlock first = batched.get(0);
        if (deep != null && inSnapshot) {
            for (int skips = 0; skips < MAX_SKIPS && first.offset() >= DEEP_OFFSET; skips++) {
                first.skip(this::count);
            }
        }
        if (!runRounds(batched, whole, described, sink)) {
            return false;
        }
        if (foundRows == null && first.skipped() > 0) {
            // The server has not counted the skipped rows.
            foundRows = sink.rows() > 0 ? (Long) (first.skipped() + first.offset() + sink.rows()) : count(Map.of());
        }
        return true;
    }

    /** Whether one pass finds the block's rows, with no need to check that they are enough. */
    private static boolean isExact(StagePlan plan, FirstRows block) {
        return (plan.stopsEarly(block.table()) || plan.looksUp(block.table()))
                && block.followers().isEmpty();
    }

    private static boolean passesKeys(FirstRows block) {
        return block.followers().keySet().stream().anyMatch(follower -> block.firstKeyOf(follower) == null);
    }

    /** The statement's only page, if it is all of the statement, and its offset is worth skipping by counts. */
    private @Nullable FirstRows deepPage() {
        FirstRows page = blocks.get(0);
        return blocks.size() == 1
                        && page.kind() == FirstRows.Kind.PAGE
                        && page.block().equals(query.structure().root().only())
                        && page.block().select().tail().isPlain()
                        && page.distinctOn().isEmpty()
                        && page.limit().offset() >= DEEP_OFFSET
                ? page
                : null;
    }

    private boolean runRounds(
            List<BatchedBlock> batched, StagePlan whole, List<ResultColumn> described, ResultSink sink) {
        // The check of an extreme reads its column, which folding would replace.
        Set<TableRef> extremes = blocks.stream()
                .filter(block -> block.kind() == FirstRows.Kind.EXTREME)
                .map(FirstRows::table)
                .collect(Collectors.toSet());
        StageRead stage = stage(query, whole.unfolding(extremes), described);
        boolean folds = blocks.stream().anyMatch(block -> whole.folds(block.table()));
        long scale = 1;
        for (int round = 0; !folds || round < MAX_FOLDED_ROUNDS; round++) {
            Map<TableRef, Narrowing> narrowings = new LinkedHashMap<>();
            for (BatchedBlock block : batched) {
                block.nextBatch(scale).forEach((table, narrowing) -> narrowings.merge(table, narrowing, Narrowing::or));
            }
            if (stage.run(narrowings, batched.get(0)::lowerOffset, sink)) {
                return true;
            }
            context.overrides().releaseVariables();
            scale *= folds ? GROWTH * GROWTH : GROWTH;
        }
        return false;
    }

    /** How many rows the statement has before its LIMIT, of these. Null if they cannot be counted apart from it. */
    private @Nullable Long count(Map<TableRef, Narrowing> narrowings) {
        Statement sql = RowCountQuery.of(query);
        if (sql == null) {
            return null;
        }
        QueryContext counting = QueryContext.of(query.planning(), new QueryStructure(sql, catalog.namesIgnoreCase()));
        Map<TableRef, Narrowing> same = new LinkedHashMap<>();
        if (!narrowings.isEmpty()) {
            RowCountQuery.sameTables(query, counting)
                    .forEach((table, counted) -> Optional.ofNullable(narrowings.get(table))
                            .ifPresent(narrowing -> same.put(counted, narrowing)));
        }
        CountSink count = new CountSink(context.binary());
        stage(counting, new StagePlan(counting), context.describe(sql.text())).run(same, edits -> {}, count);
        context.overrides().releaseVariables();
        return count.value();
    }
}

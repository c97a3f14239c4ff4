package io.coldgate.archive.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import com.github.luben.zstd.Zstd;
import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.archive.store.ScratchFile;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.json.Json;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.HeapSized;
import io.coldgate.core.value.ValueOrder;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An immutable tree over the catalog rows of very many files. Each node has the value ranges of all files below it.
 * Nodes are kept in a scratch file, which is deleted when the tree is garbage-collected, and are read through the
 * cache. Files with neighbouring ids have neighbouring tenants or keys, so a look-up reads few nodes.
 */
public final class FileTree {
    private static final int FAN_OUT = 16;
    private static final int COLUMN_HEAP_BYTES = 200;

    /**
     * A node's position in the scratch file, and the ranges of the files below it.
     *
     * @param until the first epoch in which none of those files is visible
     */
    record Branch(
            @JsonProperty("offset") long offset,
            @JsonProperty("length") int length,
            @JsonProperty("until") long until,
            @JsonProperty("ranges") Map<Integer, ColumnRange> ranges)
            implements Filter.Ranges {
        @Override
        public ValueRange of(Column column, @Nullable ValueOrder order) {
            ColumnRange range = ranges.get(column.id());
            return range == null ? ValueRange.UNKNOWN : range.under(column.type(), order);
        }
    }

    /** An inner node has branches, and a leaf has files. */
    record Node(
            @JsonProperty("branches") List<Branch> branches,
            @JsonProperty("files") List<ArchiveFile> files) implements HeapSized {
        @Override
        public int heapBytes() {
            int columns =
                    (files.isEmpty() ? branches.get(0).ranges() : files.get(0).ranges()).size();
            return (branches.size() + files.size()) * (2 + columns) * COLUMN_HEAP_BYTES;
        }
    }

    private final FileChannel channel;
    private final ArchiveCache cache;
    private final String name;
    private final List<Branch> roots;
    private final int filesInUse;

    private FileTree(Builder builder, List<Branch> roots) {
        this.channel = builder.channel;
        this.cache = builder.cache;
        this.name = builder.table.prefix() + "tree-" + ObjectKeys.unique();
        this.roots = roots;
        this.filesInUse = builder.filesInUse;
    }

    /** Takes files in id order. */
    public static final class Builder {
        private final FileChannel channel = ScratchFile.open();
        private final ArchivedTable table;
        private final Function<ColumnType, @Nullable ValueOrder> orders;
        private final ArchiveCache cache;
        private final List<ArchiveFile> leaf = new ArrayList<>();
        /** From the leaves up, the branches that have no parent yet. */
        private final List<List<Branch>> levels = new ArrayList<>();

        private long size;
        private int filesInUse;

        public Builder(ArchivedTable table, Function<ColumnType, @Nullable ValueOrder> orders, ArchiveCache cache) {
            this.table = table;
            this.orders = orders;
            this.cache = cache;
        }

        public void add(ArchiveFile file) {
            filesInUse += file.inUse() ? 1 : 0;
            leaf.add(file);
            if (leaf.size() == FAN_OUT) {
                endLeaf();
            }
        }

        private void endLeaf() {
            long until = leaf.stream()
                    .mapToLong(file -> file.retiredEpoch() == 0 ? Long.MAX_VALUE : file.retiredEpoch())
                    .max()
                    .orElseThrow();
            Branch branch = write(new Node(List.of(), leaf), leaf, until);
            leaf.clear();
            for (int level = 0; ; level++) {
                if (level == levels.size()) {
                    levels.add(new ArrayList<>());
                }
                List<Branch> siblings = levels.get(level);
                siblings.add(branch);
                if (siblings.size() < FAN_OUT) {
                    return;
                }
                branch = write(
                        new Node(siblings, List.of()),
                        siblings,
                        siblings.stream().mapToLong(Branch::until).max().orElseThrow());
                siblings.clear();
            }
        }

        private Branch write(Node node, List<? extends Filter.Ranges> parts, long until) {
            Map<Integer, ColumnRange> ranges = new HashMap<>();
            for (Column column : table.layout().columns()) {
                ValueOrder order = orders.apply(column.type());
                ValueRange all = ValueRange.EMPTY;
                for (Filter.Ranges part : parts) {
                    all = all.union(part.of(column, order), order);
                }
                ranges.put(
                        column.id(),
                        new ColumnRange(
                                order == null ? "" : order.name(), column.type().scale(), all));
            }
            ByteBuffer bytes = ByteBuffer.wrap(Zstd.compress(Json.bytes(node), 1));
            Branch branch = new Branch(size, bytes.remaining(), until, ranges);
            try {
                while (bytes.hasRemaining()) {
                    size += channel.write(bytes, size);
                }
            } catch (IOException e) {
                throw failure(e);
            }
            return branch;
        }

        public FileTree build() {
            if (!leaf.isEmpty()) {
                endLeaf();
            }
            return new FileTree(this, levels.stream().flatMap(List::stream).toList());
        }
    }

    int filesInUse() {
        return filesInUse;
    }

    /** Visits, in any order, at least the files that are visible in an epoch and whose ranges allow a match. */
    void find(Filter filter, long epoch, Consumer<ArchiveFile> visitor) {
        EventLoopBudget.requireTime();
        find(roots, filter, epoch, visitor);
    }

    /** The column's range over all the files. It reads no node. */
    public ValueRange range(Column column, @Nullable ValueOrder order) {
        ValueRange range = ValueRange.EMPTY;
        for (Branch root : roots) {
            range = range.union(root.of(column, order), order);
        }
        return range;
    }

    private void find(List<Branch> branches, Filter filter, long epoch, Consumer<ArchiveFile> visitor) {
        for (Branch branch : branches) {
            if (epoch < branch.until() && filter.mayMatch(branch)) {
                Node node = read(branch);
                find(node.branches(), filter, epoch, visitor);
                node.files().stream().filter(filter::mayMatch).forEach(visitor);
            }
        }
    }

    private Node read(Branch branch) {
        ArchiveCache.EntryId key = new ArchiveCache.EntryId(name, branch.offset(), "");
        Node cached = cache.get(key, Node.class);
        if (cached != null) {
            return cached;
        }
        ByteBuffer bytes = ByteBuffer.allocate(branch.length());
        try {
            while (bytes.hasRemaining()) {
                if (channel.read(bytes, branch.offset() + bytes.position()) < 0) {
                    throw new EOFException();
                }
            }
        } catch (IOException e) {
            throw failure(e);
        }
        byte[] json = Zstd.decompress(bytes.array(), (int) Zstd.getFrameContentSize(bytes.array()));
        return cache.put(key, Json.read(json, new TypeReference<Node>() {}, "the gateway's copy of the catalog"));
    }

    private static ColdgateException failure(IOException cause) {
        return new ColdgateException(
                "cannot keep a large catalog on disk (" + ColdgateException.reason(cause)
                        + "); free space in the gateway's temporary folder",
                cause);
    }
}

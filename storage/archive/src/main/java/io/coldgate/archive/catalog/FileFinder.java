package io.coldgate.archive.catalog;

import io.coldgate.core.filter.Filter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Some files of one table, which need not all be in memory. */
public interface FileFinder {
    /**
     * The files that may hold a matching row, in id order, and how many others there are.
     *
     * @param withoutKey those that the key index ruled out
     */
    record Found(List<ArchiveFile> files, int outOfRange, int withoutKey) {
        /** What stands for deleted files is always found. */
        static Found among(List<ArchiveFile> all, Predicate<ArchiveFile> counts, Filter filter) {
            List<ArchiveFile> files = new ArrayList<>();
            int others = 0;
            for (ArchiveFile file : all) {
                if (!counts.test(file)) {
                    continue;
                }
                if (file.state() == ArchiveFile.State.SWEPT || filter.mayMatch(file)) {
                    files.add(file);
                } else {
                    others++;
                }
            }
            return new Found(files, others, 0);
        }
    }

    Found find(Filter filter);

    static FileFinder among(List<ArchiveFile> files) {
        return filter -> Found.among(files, file -> true, filter);
    }
}

package io.coldgate.archive.catalog;

import io.coldgate.core.filter.Filter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Finds files of one table by a filter. The files need not all be in memory. */
public interface FileFinder {
    /**
     * The files that may hold a matching row, in id order, and how many others there are.
     *
     * @param withoutKey how many files the key index ruled out
     */
    record Found(List<ArchiveFile> files, int outOfRange, int withoutKey) {
        /** Searches a list. The {@link ArchiveFile.State#SWEPT} placeholder matches every filter. */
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

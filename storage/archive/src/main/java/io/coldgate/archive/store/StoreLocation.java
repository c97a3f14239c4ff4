package io.coldgate.archive.store;

import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A folder or a place in S3.
 *
 * @param bucket null for a folder
 * @param path an absolute one, or in a bucket a prefix that is empty or ends in {@code /}
 */
public record StoreLocation(@Nullable String bucket, String path, S3Store.Settings s3) {
    public static final String UNKNOWN =
            "is neither a folder here nor s3://bucket/prefix; another maker's store goes in s3.endpoint";

    private static final Pattern S3 = Pattern.compile("(?i:s3)://([\\w.-]+)(?:/+(.*?))?/*");

    /** Empty if the text is some other kind of address. A relative path starts from {@code base}. */
    public static Optional<StoreLocation> parse(String text, Path base, S3Store.Settings s3) {
        Matcher bucket = S3.matcher(text);
        if (bucket.matches()) {
            String prefix = bucket.group(2) == null || bucket.group(2).isEmpty() ? "" : bucket.group(2) + "/";
            return Optional.of(new StoreLocation(bucket.group(1), prefix, s3));
        }
        String folder = text.replaceFirst("^~(?=/)", Matcher.quoteReplacement(System.getProperty("user.home")));
        return folder.isBlank()
                        || folder.contains("\0")
                        || folder.matches("(?is)([a-z][a-z0-9+]*:/|s3:|arn:|[a-z]:\\\\).*")
                ? Optional.empty()
                : Optional.of(new StoreLocation(
                        null, base.toAbsolutePath().resolve(folder).normalize().toString(), s3));
    }

    /** A folder in this one. */
    public StoreLocation child(String name) {
        return new StoreLocation(bucket, bucket == null ? Path.of(path, name).toString() : path + name + "/", s3);
    }

    public ObjectStore open() {
        return bucket == null ? new FolderStore(Path.of(path)) : new S3Store(bucket, path, s3);
    }

    @Override
    public String toString() {
        return bucket == null ? path : "s3://" + bucket + "/" + path;
    }
}

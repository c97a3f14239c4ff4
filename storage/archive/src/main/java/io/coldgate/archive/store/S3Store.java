package io.coldgate.archive.store;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.regions.providers.AwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.SystemSettingsRegionProvider;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.ListObjectVersionsResponse;
import software.amazon.awssdk.services.s3.model.NoSuchBucketException;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.services.s3.paginators.ListObjectsV2Iterable;
import software.amazon.awssdk.utils.Md5Utils;

/** A store in an S3 bucket. Credentials come from the SDK's usual chain. */
public final class S3Store implements ObjectStore {
    /** Null leaves the choice to the SDK. */
    public record Settings(@Nullable URI endpoint, @Nullable String region, boolean pathStyle) {}

    /** @param marker whether it only records a deletion */
    private record Version(String key, String id, boolean latest, boolean marker) {}

    /** A look-up asks for each column of each file at once. */
    public static final int CONNECTIONS = 192;

    /** After this long without a byte, the SDK gives a request up and sends it again. */
    private static final Duration SILENCE = Duration.ofSeconds(10);

    private static final int TOO_MANY_REQUESTS = 429;
    private static final int NOT_IMPLEMENTED = 501;

    private final S3Client client;
    private final String bucket;
    private final String prefix;
    private final boolean sendsMd5;

    /** @param prefix empty, or ending in {@code /} */
    public S3Store(String bucket, String prefix, Settings settings) {
        this.bucket = bucket;
        this.prefix = prefix;
        this.sendsMd5 = settings.endpoint() != null;
        S3ClientBuilder builder = S3Client.builder()
                .httpClientBuilder(
                        Apache5HttpClient.builder().maxConnections(CONNECTIONS).socketTimeout(SILENCE))
                .forcePathStyle(settings.pathStyle());
        if (settings.endpoint() != null) {
            // Other makers' stores often reject the checksums that the SDK sends by default.
            builder.endpointOverride(settings.endpoint())
                    .region(regionBesideEndpoint())
                    .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                    .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                    .addPlugin(LegacyMd5Plugin.create());
        }
        if (settings.region() != null) {
            builder.region(Region.of(settings.region()));
        }
        try {
            client = builder.build();
        } catch (SdkException e) {
            throw new ConfigurationException(
                    "no AWS region is set for s3://" + bucket + "; set s3.region or AWS_REGION");
        }
    }

    /** The SDK's own choice would end by asking EC2 for this machine's region, which says nothing of another maker's store. */
    private static Region regionBesideEndpoint() {
        return new AwsRegionProviderChain(
                        new SystemSettingsRegionProvider(), new AwsProfileRegionProvider(), () -> Region.US_EAST_1)
                .getRegion();
    }

    @Override
    public void probe() {
        try {
            client.listObjectsV2(
                    request -> request.bucket(bucket).prefix(prefix).maxKeys(1));
        } catch (SdkException e) {
            throw failure("list", "", e);
        }
    }

    @Override
    public void put(String key, byte[] content) {
        // A store checks an upload only against a checksum that comes with it, and Object Lock refuses one without.
        String md5 = sendsMd5 ? Md5Utils.md5AsBase64(content) : null;
        try {
            client.putObject(
                    request -> request.bucket(bucket).key(prefix + key).contentMD5(md5),
                    RequestBody.fromBytes(content));
        } catch (SdkException e) {
            throw failure("write", key, e);
        }
    }

    @Override
    public byte @Nullable [] get(String key) {
        return fetch(key, null);
    }

    @Override
    public byte[] read(String key, long offset, int length) {
        byte[] bytes = fetch(key, "bytes=" + offset + "-" + (offset + length - 1));
        if (bytes == null || bytes.length != length) {
            throw new DamagedFileException(locate(key), bytes == null ? "is missing" : "is cut short");
        }
        return bytes;
    }

    private byte @Nullable [] fetch(String key, @Nullable String range) {
        try {
            return client.getObjectAsBytes(
                            request -> request.bucket(bucket).key(prefix + key).range(range))
                    .asByteArrayUnsafe();
        } catch (NoSuchKeyException e) {
            return null;
        } catch (SdkException e) {
            if (e instanceof S3Exception refused && refused.statusCode() == 416) {
                return new byte[0];
            }
            throw failure("read", key, e);
        }
    }

    @Override
    public Map<String, Long> list(String folder) {
        return listing(
                folder,
                pages -> pages.contents().stream()
                        .collect(Collectors.toMap(object -> nameIn(folder, object.key()), S3Object::size)));
    }

    @Override
    public List<String> folders(String folder) {
        return listing(
                folder,
                pages -> pages.commonPrefixes().stream()
                        .map(common -> nameIn(folder, common.prefix()).replace("/", ""))
                        .toList());
    }

    private <T> T listing(String folder, Function<ListObjectsV2Iterable, T> reader) {
        try {
            return reader.apply(client.listObjectsV2Paginator(
                    request -> request.bucket(bucket).prefix(prefix + folder).delimiter("/")));
        } catch (SdkException e) {
            throw failure("list", folder, e);
        }
    }

    private String nameIn(String folder, String fullKey) {
        return fullKey.substring(prefix.length() + folder.length());
    }

    @Override
    public void delete(String key) {
        remove(key, null);
    }

    @Override
    public Set<String> withOldVersions(String folder) {
        return versions(folder).stream()
                .filter(version -> !version.latest() && !version.marker())
                .map(version -> nameIn(folder, version.key()))
                .collect(Collectors.toSet());
    }

    @Override
    public void deleteOldVersions(String key) {
        versionsOf(key).stream().filter(version -> !version.latest()).forEach(version -> remove(key, version.id()));
    }

    private List<Version> versionsOf(String key) {
        return versions(key).stream()
                .filter(version -> version.key().equals(prefix + key))
                .toList();
    }

    /** None in a store that does not implement versions. */
    private List<Version> versions(String start) {
        List<Version> versions = new ArrayList<>();
        try {
            for (ListObjectVersionsResponse page : client.listObjectVersionsPaginator(
                    request -> request.bucket(bucket).prefix(prefix + start).delimiter("/"))) {
                page.versions()
                        .forEach(one -> versions.add(new Version(one.key(), one.versionId(), one.isLatest(), false)));
                page.deleteMarkers()
                        .forEach(one -> versions.add(new Version(one.key(), one.versionId(), one.isLatest(), true)));
            }
        } catch (SdkException e) {
            if (!(e instanceof S3Exception refused && refused.statusCode() == NOT_IMPLEMENTED)) {
                throw failure("list the versions of", start, e);
            }
        }
        return versions;
    }

    private void remove(String key, @Nullable String version) {
        try {
            client.deleteObject(
                    request -> request.bucket(bucket).key(prefix + key).versionId(version));
        } catch (SdkException e) {
            throw failure("delete", key, e);
        }
    }

    private ColdgateException failure(String verb, String key, SdkException cause) {
        if (cause instanceof NoSuchBucketException) {
            return new ConfigurationException(
                    "the bucket " + bucket + " does not exist; create it, or correct the `archive` setting");
        }
        String problem;
        boolean passing = false;
        if (cause instanceof S3Exception refused) {
            boolean throttled = refused.statusCode() == TOO_MANY_REQUESTS || refused.isThrottlingException();
            passing = throttled || refused.statusCode() >= 500;
            problem = "(HTTP " + refused.statusCode() + " "
                    + refused.awsErrorDetails().errorCode() + "); "
                    + (throttled
                            ? "the store is limiting the rate of requests, so try again"
                            : passing ? "try again" : "check the credentials, their policy and s3.region");
        } else if (String.valueOf(cause.getMessage()).contains("Unable to load credentials")) {
            problem =
                    "(no AWS credentials found); set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use a profile or role";
        } else {
            passing = true;
            problem = "(" + ColdgateException.reason(cause) + "); check s3.endpoint, s3.path_style and the network";
        }
        String message = "cannot " + verb + " " + locate(key) + " " + problem;
        return passing ? new StoreUnavailableException(message, cause) : new ColdgateException(message, cause);
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public String locate(String key) {
        return "s3://" + bucket + "/" + prefix + key;
    }

    @Override
    public void close() {
        client.close();
    }
}

// The words that errors are made of: those that recur in the messages of Go, Terraform and the large providers and
// clouds. It is no dictionary, because passwords are made of a dictionary's words. So add no animal, colour, season or
// name, and none of "my", "super", "top" and "very". A regular ending such as -s, -ed or -ing needs no entry.
export const VOCABULARY = `
a a-z aad aadsts ability able abort about above absence absent absolute abuse accelerate accelerator accept acceptable
acceptance access accessible accessor accidentally according account accuracy accurate achieve acl acm acme acquire
across act action activate activation active activity actor actual adapter adaptive add addition additional addon addr
address adequate adjust adjustment admin administration administrator admission admit adopt advance advertise advice
advise advisor aes affect affinity afford after afterwards again against age agent agentic aggregate aggregation
aggregator ago agree agreement ahead ai aim air airflow aka aks alarm alb alert algorithm alias align alignment alive
all allocate allocation allotted allow almost alone along alphabet alphanumeric alpn already also alter alternate
alternative although always am amazon ambiguous ami among amongst amount an analyses analysis analyst analytical
analytics analyzer and and/or annotation announce announcements annual anomaly anonymous another answer any anybody
anyone anything anyway anywhere apart api apigateway apigee apns app apparent appear append appliance applicable
application application/json application/xml applied applies applying approach appropriate approval approve
approximate arbitrary arc architecture archive are area aren't arg argument arise arm arn around arrange array arrive
article artifact as ascii aside ask asleep asn aspect assembly assert assertion assessment asset assign assignable
assignment assistant associate association assume assumption assure async at atomic attach attachable attachment
attack attempt attest attestation attestor attribute attribution audience audio audit aurora auth authenticate
authentication author authorisation authoritative authority authorization authorize authorizer authz auto automated
automatic automatically automation autonomous autopilot autoscaler autoscaling auxiliary availability available
average avoid await aware away aws az azs azure azuread azurerm back backend backfill background backlog backoff
backtrack backup backward bad balance balancer ban bandwidth bar bare base base64 baseline basic basis batch be bearer
became because become been before began begin beginning begun behalf behave behavior behaviour behind being believe
belong below benchmark benefit best better between beyond bgp bias bid big bigger bigquery bill bin binary bind
bindings bit bitbucket blacklist blame blank blob block blocker blueprint board body bogus bookmark bool boolean boot
bootstrap borrow bot both bottom bounce bound boundary box bracket branch brand breach break bridge brief bring
broadcast broke broken broker browser bucket budget buffer bug build builder built built-in builtin bulk bundle burst
bus business busy but buy by bypass byte ca cache calculate calculation calculator calendar call callback caller came
campaign can can't cancel cancellation cancelled cancelling candidate cannot canonical cap capability capable capacity
capture card care carry case case-insensitive case-sensitive cast catalog catch category caught cause cbc cdn cease
cell center central cert certain certificate chain challenge chan chance change channel char character charge charset
chart chat check checkout checkpoint checksum child children chip choice choose chose chosen chronicle chunk cidr cifs
cipher ciphertext circuit circular circumstance claim class classic classification classifier classifying clean
cleanup clear clearer cli client client-side clock clone close closer closest cloud cloud9 cloudflare cloudformation
cloudfront cloudtrail cloudwatch cluster cm cmek cmk cname code codec cognitive cognito coip cold collaboration
collaborator collapse collation collect collection collector colon column com combination combine come comma-separated
command comment commercial commit commitment committed common communicate communication community company comparable
compare comparison compatibility compatible compilation compile compiler complain complete completion complex
complexity compliance component composed composer composite comprehend compress compression compressor compromise
compute computer concept concern conclusion concurrency concurrent condition conditional confidence confidential
config configmanagement configmap configuration configure confirm confirmation conflict conform conformance confuse
congested conn connect connection connectivity connector consecutive consent consequence consider consideration
consist consistency consistent console const constant constraint construct consul consume consumer consumption contact
contain container content content-length content-type contention context continually continuation continue continuous
contract contrary contributor control controller controlplane convention conversation conversion convert convertible
cookie cool coordinator cope copy core corner correct correction correlation corresponding corrupt cors cosmosdb cost
could couldn't count counter country course cover coverage cpu crash crawler crd create creating/updating creation
credential credit creds criteria criterion critical crl cron cross cross-region crypto crypto/tls csi csp csr csv cty
curated curation currency current cursor curve custom customer customization customize cut cycle daemon daemonset
daily damage dangerous dashboard dashes data database databricks datadog datafeed dataflow dataplex dataproc dataset
datasource datastore date dax day db ddl deactivated deactivating dead deadline deadlock deal deallocate debug decide
decimal decision declaration declare decline decode decoder decompression decrease decrypt decryption dedicated deem
deep default defender defer deferred define definite definition degraded degree delay delegate delegation delete
deletion deliberate delimiter deliver delivery delta demand demonstrate denial deny department depend dependency
dependent depleted deploy deployment deposed deprecate deprecation deprovision depth dereference deregister derive des
desc describe description descriptor design designated desired desktop despite dest destination destroy detach detail
detect detection detector determine dev develop developer device dhcp diagnostic dial dialogflow dicom dictionary did
didn't died diff differ difference different difficult digest digit digital dimension dir direct direction directive
directory dirty disable disagree disallow disappear disassociate disassociation disaster discard disconnect discover
discoverable discoverer discovery disk dispatch display disposition disruption distance distinct distinguish
distribute distribution divergence divide divisible dkim dms dns dnssec do doc docker document documentation does
doesn't doing domain dominant don't done door dot double doubt down download downstream downtime downward draft drain
draw drew drift drive driver drop dropped dry dst dual dual-stack due dump duplicate durable duration during duty
dynamic dynamo dynamodb e.g each earlier earliest early ease easily easy ebs ec ec2 ecdhe ecdsa econnrefused
econnreset ecr ecs ed25519 edge edit edition editor effect effective effort efs eg egress eight eip either ejection
eks elastic elasticache elasticsearch elb elect elem element eligibility eligible elliptic else elsewhere email
embedded embedding emergency employee empty emr enable enablement encapsulation enclave encode encoder encounter
encrypt encryption end endpoint enforce enforcement engagement engine enhanced eni enormous enough enrichment enrol
enroll enrollment ensure enter enterprise entire entitled entitlement entity entra entropy entry enum env environment
eof ephemeral equal equipment equivalent err error es escalation escape especially essential establish estimate esxi
etag etc etcd etimedout evaluate evaluation evaluator even event eventbridge eventhub ever every everything evicted
eviction evidence exact exadata exadb examine example exascale exceed except exception excess excessive exchange
exclude exclusion exclusive exec executable execute execution executors exemption exhaust exist existence existent
exit exp expand expansion expect expectation expense expensive experience experiment experimental expiration expire
expiry explain explanation explicit explorer exponent exponential export express expression extend extension extensive
extent external externalaccount extra extract extraction extractors extraneous extreme facet facility fact factor
factory fail failover failure fair fall fallback fallen false family faq far fargate fast faster fatal fault feasible
feature featurestore fed federated federation feed feedback fell fetch few fewer fewest fhir field field-level fifth
figure file filename filesystem fill filter final finalizer find findings fine fingerprint finish finite fips fire
firebase firehose firewall firm first fit five fix fixed-size flag flaky flat flatten fleet flex flexible flight float
float32 float64 flow flush fms folder follow font for forbid forbidden force forecast foreign forever forget
forgetting forgot forgotten fork form formal format formation formatted formatting former forth forward forwarder
found foundation four fourth fqdn fraction fragment frame framework free freeze frequency frequent fresh friendly from
front frontdoor frontend frozen fs fsx ftp fulfill fulfillment full fully func function functionality fund further
future gain gap garbage garbled gate gateway gather gave gb gbs gce gcm gcp gcs gen2 general generate generation
generative generator generic geo get getting gib gid git github gitlab give given gke glob global glossary glue go
goal goes going gone good google googleapi goroutine got gotten governance gpu grace graceful gradually grafana grant
graph graphql great greater grid ground group grow grown growth grpc gserviceaccount guarantee guard guardrail guest
guid gzip h2 ha habit had hadoop half halted hand handle handler handoff handshake hang hangup happen hard hardware
harm has hash hashicorp hasn't have haven't hcl hdfs head header healing health healthcare healthy heap hear heard
heartbeat heat heavy held helm help helper helpful hence here hex hid hidden hide hierarchical hierarchy high higher
highest hijack hint histogram history hit hmac hold holder hole home hook hop hope host hostname hot hour how however
hsm html http http/2 http2 hub huge hundred hung hybrid hyphen i i.e i/o iam icmp id idc idea idempotency idempotent
identical identifier identify identity identity-based idle idp ids ie if ignore igw illegal image imds immediate
immutability immutable impact impersonate impersonation implement implementation implicit imply import importance
important impose impossible improve in in-flight in-place in-progress in-use inability inaccessible inactive
inadequate inappropriate inbound incident include inclusive incoming incompatible incomplete inconsistent
inconvenience incorrect increase increment incremental indeed indefinitely independent index indexer indicate
indication indicator individual infer inference infinite inflight influence info inform information infra
infrastructure ingest ingestion ingress inheritance init initial initialization initialize initiate injection inline
inner input inquire insecure insert inside insight insist inspect inspection inspector inspector2 install installation
instance instant instead institution instruction instrument instrumentation insufficient insync int int32 int64 integer
integrated integration integrity intelligence intelligent intend intent intention interact interactive intercept
interceptor interconnect interest interface intermediate internal internal-error internet interpolation interpret
interpretation interpreter interrupt interval intervention intn into intrinsic introduce invalid invalidation
inventory inverse investigate invisible invitation invite invocation invoice invoke involve io iops ios iot ip ipam
ips ipsec ipv4 ipv6 irrelevant irreversible is isn't isolate isolation issuance issue issuer it item iter iterate
iteration iterator its itself jam jammed jitter job join journal json jump just justify jwks jwt k8s kafka kb keep
keepalive kendra kept kerberos key key-signing key-value key/value keyboard keyring keyscan keyspace keystore keytab
keyvault keyword kib kill kilobytes kind kinesis kms knew know knowledge known kube kubeconfig kubectl kubelet
kubernetes label lack lag lain lambda land language lapse large larger largest last late latency later latest latter
lattice launch lay layer layout lb ldap lead leader leaf learn lease least leave led ledger left legacy legal legged len
length less lesser let letter level lex lexeme lexicon lf library libvirt license lie life lifecycle lifetime light
lightsail like limit limitations limiter line lineage linear link linux list listen listener lite literal little live
load loader local local-exec locale locality locate location lock lockout log logger logging logic logical login logout
long longer longest look lookup loop loose lose loss lost lot low lower lower-case lowercase lowest machine macie made
mail mailbox main maintain maintenance major majority make maker malformed malware manage management manager mandatory
manifest manner manual many map mapped mapper mapping mariadb mark marker market marketplace marshal marshalling mask
mass master match matcher material materialized math matter maven max maximum may maybe mb mcp md5 mean meant measure
mechanism med media medium meet member membership memory mention mere merge mesh message met meta metadata metastore
metered metering method metric mfa mib microsoft middle might migrate migration million milliseconds min mind minimal
minimum minor minute mirror misconfiguration misconfigured misdirected mismatch miss mistake misuse mitigation mix ml
mlflow mobile mock mod mode model modern modification modify module modulus moment mongo mongodb monitor month more
most motion mount move movement mover mq ms msal msi msk mssql much multi multi-az multi-factor multicast multipart
multiple multiplex multiplier must mute mutex mutually mwaa mysql name namespace nat native natural nature near
necessary necessity need negative negotiate negotiation neither nest net net/http netapp network never new newer newline
next nfs nginx nic nil nine nlb no no-op nobody node nomad non nonce none nonexistent nonsensitive nonzero nor norm
normal not not-found note notebook nothing notice notification notify now nowhere ns nsg null num number numeric
numerical oauth oauth2 obey obj object objection objective obscure observability observation observe obsolete obtain
obvious occasion occupy occur occurred occurrence oci odata odb odd of off offer offerings official offline offset often
oid oidc ok okta old older omit omitted on on-premises once one ongoing online only ontap onto oom op opaque open openid
opensearch openstack opentofu operates operating operation operational operator opportunity opposite ops opt
optimization optimize optimizer option optional or orchestrated orchestration orchestrator order orderable ordinary org
organisation organization organizational organize origin original origination orphan os other otherwise otr ought our
out out-of-bounds out-of-range outage outbound outcome outdated outer outlier outpost output outside over overall
overdue overflow overlap overload override overwrite owe own owner ownership pack package packet padding page
pagerduty pagination paid pair panel panic panicking parallel parallelism param parameter parent parquet parse parser
part partial particular partition partner party pass passphrase passthrough password past patch path pattern pause pay
payload payment pca peak peer peerings pem pending people per percent percentage perfect perform performance perhaps
perimeter period permanent permission permit permitted persist persistent person persona personal pfx phase phone
phrase physical pick picture pid piece pii pile ping pinned pipe pipeline pkce pkcs pkcs12 place placeholder placement
plain plaintext plan plane planned planning platform play playback playbook please plenty plug plugin plus pod point
pointer policy policycontroller poll pool poor pop populate port portal portfolio portion position positive
possibility possible possibly post post-install post-upgrade postcondition postgres postgresql posture potential power
pq practical practice pre pre-install pre-upgrade precise precondition predefined predicate predict prediction
predictive predictor preempt preface prefer preferable preference preferred prefix preflight premises premium
preparation prepare presence present preserve preset preshared presign press pressure presume pretty prevent
prevention preview previous price primary prime primitive principal principle print printable printer prior
prioritized priority privacy private privileged privileges proactive probably probe problem procedure proceed process
processor produce producer product production professional profile program progress prohibited project prometheus
promised promote prompt proof propagate propagation proper property proportion proposal propose protect protection
proto protocol prove provide provider provision provisioner proximity proxmox proxy psc pseudo psk psql ptr pub public
publication publickey publish publisher pubsub pull purchase purely purge purpose push put pvc qemu qldb qualify
quality quantity quarantine quarter query question queue quic quick quiet quit quite quota quote radius raise ran
random range rank rapid rare rate rate-limit rate-limited ratelimit rather ratio raw rbac rds re re-run re-use reach
reaction read read-only read-write read/write readable reader readiness ready real realm realtime reason reasonable
reassignment reattach reauth reboot rebuild recall receipt receive receiver recent recipe recipient recognise
recognition recognize recognizer recommend recommendation recommender reconciliation reconnect record recorder recover
recoverable recovery recreate recurrence recurring recursion recursive redact redaction redirect redis redshift reduce
reduction redundancy redundant ref refactor refer reference referrers refinement reflect reflection refresh
refresh-token refuse regard regardless regenerate regeneration regex regexp region regional register registration
registry regular regulation reject relate relation relational relationship relative relay release relevant reliable
reluctant rely remain remediation remember remind remote remote-exec removal remove rename render renderer
renegotiation renew renewal repair repeat replace replacement replay replica replicaset replicate replication
replicator reply repo report repository represent representation reproduce request requester require requirement res
research resend reservation reserve reset resetting resilience resiliency resize resolution resolve resolver resort
resource resource-based resp respect respond response responsibility responsible rest restart restorable restore
restrict restriction result resume retain retention retire retriable retrieval retrieve retry retry-after retryable
return reusable reuse reveal reverse review revision revocation revoke rewrite rfc3339 rg rid right rise risk rls road
role roll rollback rollout room root rotation rough round routable route route53 router routine row rpc rsa rule ruleset
run runbook rune runner running runtime rush s3 sa safe safety said sale salt same saml sample san sandbox sap sas sat
satisfiable satisfy saturated save savings saw say scalable scalar scale scaler scan scanned scanning scc scenario
schedule scheduler schema scheme scm scope score scorecard scp scram scrap scratch screen script scrubbing scsi sdk
seal search seat sec second secondary secret secretsmanager section sector secure security see seed seek seem seen
segment segmentation segv select selection selector self self-managed self-referential self-signed sell semantic
semaphores send sender sense sensitive sensitivity sent sentence sentiment separate separator sequence serial
serialization serialize series serious serve server server-generated server-side serverless service service-account
service-linked ses session set setting settle setup seven several severe severity sftp sg sha sha1 sha256 sha512 shall
shape shard share shareable sharp sheet shelf shell shielded shift ship shipment shipping short shortage shorter
shortest should shouldn't show shown shrinking shuffle shut shutdown side sigabrt sigbus sigfpe sigill sigint sigkill
sign sign-in signal signature signer significant sigquit sigsegv sigterm sigv4 similar simple simultaneous since single
single-use sink sip sit site sitemap situation six size sk skew skill skip skipping sku slack slash sleep slice slight
slip slo slot slow slug small smaller smallest smb smooth sms smtp snap snapshot sni snowflake sns so socket soft
software sold sole solid solution solve some somebody somehow someone something sometimes somewhat somewhere soon sorry
sort sought sound source space spanner spare sparse speak spec special specific specification specifier specify speech
speed spell spend spent splat splice split splitting spoke spot spread spurious sql sqlite sqlstate sqs square src ssd
sse ssh ssl ssm ssml sso stable stack staff stage stale staleness stall stamp stand standard standby start startup stat
state stateful statefulset stateless statement static station statistic status stay stderr stdin stdout steal step stick
stickiness sticky still stock stood stop stopped stopping storage store straight strange strategy stream strength strict
strike string strong struct structure sts stuck style sub subdomain subject submission submit submitted submitting
subnet subnetwork subordinate subresource subscribe subscriber subscription subsequent subset substantial substitute
substitution succeed success successful such sudden suffer sufficient suffix suggest suggestion suitable suite sum
summary supervisor supplemental supply support suppose suppress suppression sure surface surge survive suspect suspend
suspicion swap sweeper switch switchover symbol symbolic symlink synapse sync synchronization synchronize synchronous
syntax synthesis system table tag tagging taint take taken talk tape target task tax taxonomy tb tcp team technical
techniques telemetry tell temp temperature template temporarily temporary ten tenancy tenant tend tensorboard term
terminal terminate termination terminology terraform terraform-exec terragrunt test text text/html text/plain tf
tfstate tfvars than thank that the their them theme themselves then theory there thereby therefore these they thin
thing think third this those though thought thousand thread threat three threshold threw throttle through throughout
throughput throw thrown thumbprint thus tib ticker ticket tie tier tight till time time-out timeline timeout timer
timestamp timestream timezone tip title tld tls tls13 to today tofu together token told toleration tomorrow too took
tool top-level topic topology total touch toward tpm trace track tracker trade traffic trailer trailing trails
training transaction transcoder transcribe transcription transfer transfer-encoding transferred transform
transformation transformer transient transit transition translate translation transparent transport travel treat tree
trend trial tried tries trigger trimmed triple trivial trouble troubleshooting true truly truncated trunk trust truth
try ttl tuning tunnel tuple turn twice two type typical udp ui uid uint uint32 uint64 uintptr ultimate unable
unacceptable unaddressable unauthenticated unauthorized unavailable unaware uncertain unchanged unclear unclosed
unconfigurable unconstrained unconvertible undeclared undefined under underlying underneath underscore understand
understood unencrypted unescaped unexpected unfortunately unhandled unhealthy uniform unimplemented uninitialized
uninstall unique unit unix unknown unless unlike unlimited unlock unmarshal unmarshalling unmatched unmodifiable
unnecessary unobtainable unpack unparsable unparseable unprocessable unreachable unreadable unreasonable unrecognised
unrecognized unrecoverable unregistered unresolvable unresponsive unretryable unsafe unsatisfiable unsatisfied
unschedulable unset unsigned unspecified unstructured unsubscribe unsuccessful unsuitable unsupported unterminated until
untrusted unused unusual unverified unwanted unwrap unwritable up up-to-date upcoming update upgrade upload upon upper
upper-case uppercase upstream uptime urgent uri url urn us usable usage use used useful useless user user-defined
username username/password using usual utc utf utf8 utility utilization utterance uuid v1 v2 v3 v4 v5 v6 vague val valid
validate validation validator validity valuable value vapp variable variant variation various vars vary vast vault
vcenter vcore vcpu vdc vector vendor verb verification verify version vertex via video view viewer violated violation
virtual visibility visible visit vlan vm vmss vmware vnet vnic vocabulary volume vote vpc vpn vs vsphere vulnerability
waf wait walk want warehouse warm warn warnings was wasn't waste watch watcher watchlist way we weak web webhook website
websocket week weekdays weight well well-known went were weren't what whatever wheel when whenever where whereas
wherever whether which while whitelist whitespace who whole whose why wide widget width wildcard will window winrm wire
wireless wiretype wish with withdraw within without wo won't word work workbench worker workflow workforce workgroup
workload workspace workstation workteam worry worse worst worth would wouldn't wrap wrapped wrapper wrapping writable
write write-only writer written wrong wrote x509 xml xss yaml year yes yesterday yet you your yourself zero zfs zip
zonal zone
`;

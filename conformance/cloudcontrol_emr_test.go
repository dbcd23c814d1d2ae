package conformance

import (
	"encoding/xml"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
)

const cloudWholeStudio = `{
	"Name": "lab", "Description": "first", "AuthMode": "SSO", "DefaultS3Location": "s3://bucket/lab", "EncryptionKeyArn": "` + serverlessKey + `",
	"VpcId": "vpc-1", "SubnetIds": ["subnet-2", "subnet-1"], "EngineSecurityGroupId": "sg-1", "WorkspaceSecurityGroupId": "sg-2",
	"ServiceRole": "arn:aws:iam::123456789012:role/service", "UserRole": "arn:aws:iam::123456789012:role/user",
	"IdpAuthUrl": "https://idp.example/auth", "IdpRelayStateParameterName": "RelayState",
	"IdcInstanceArn": "` + applicationInstance + `", "IdcUserAssignment": "REQUIRED", "TrustedIdentityPropagationEnabled": false,
	"Tags": [{"Key": "z", "Value": "1"}, {"Key": "a", "Value": ""}]
}`

func TestCloudControlSecurityConfiguration(t *testing.T) {
	run(t, func(w *world) {
		const document = `{"InstanceMetadataServiceConfiguration": {"MinimumInstanceMetadataServiceVersion": 2, "HttpPutResponseHopLimit": 1}}`
		const desired = `{"Name": "locked", "SecurityConfiguration": ` + document + `}`
		configs := cloudType{w, cloudSecurity}
		describe := func(name string) (*emr.DescribeSecurityConfigurationOutput, error) {
			return w.emr.DescribeSecurityConfiguration(w.Context(), &emr.DescribeSecurityConfigurationInput{Name: &name})
		}
		w.equal(configs.done(configs.create(desired)), "locked")
		configs.failed(must(configs.create(desired)), "AlreadyExists", "SecurityConfiguration with name 'locked' already exists.")
		configs.failed(must(configs.create(`{"SecurityConfiguration": "{"}`)), "InvalidRequest", "Invalid security configuration; Malformed Json string.")
		unnamed := configs.done(configs.create(`{"SecurityConfiguration": "{ }"}`))
		must(w.emr.CreateSecurityConfiguration(w.Context(), &emr.CreateSecurityConfigurationInput{Name: new("native"), SecurityConfiguration: new(document)}))
		w.restart()

		w.equal(configs.get("locked"), cloudObject(desired))
		w.equal(configs.get("native")["SecurityConfiguration"], cloudObject(document))
		w.equal([]string{*must(describe("locked")).SecurityConfiguration, *must(describe(unnamed)).SecurityConfiguration}, []string{document, "{ }"})
		w.equal(slices.Sorted(slices.Values(configs.list())), []string{unnamed, "locked", "native"})
		w.refused(errorOf(configs.update("locked", `[{"op": "replace", "path": "/SecurityConfiguration", "value": {}}]`)), 400, "NotUpdatableException", "Invalid patch update: createOnlyProperties…")
		w.refused(errorOf(configs.update("locked", `[]`)), 400, "UnsupportedActionException", "This resource type does not support the UPDATE action.")

		configs.done(configs.delete("native"))
		configs.gone("native")
		w.invalidRequest(errorOf(describe("native")), `Security configuration with name "native" does not exist.`)
	})
}

func TestCloudControlStudio(t *testing.T) {
	run(t, func(w *world) {
		studios := cloudType{w, cloudStudio}
		id := studios.done(studios.create(cloudWholeStudio))
		describe := func() *types.Studio {
			return must(w.emr.DescribeStudio(w.Context(), &emr.DescribeStudioInput{StudioId: &id})).Studio
		}
		want := cloudObject(cloudWholeStudio)
		want["StudioId"], want["Arn"], want["Url"] = id, "arn:aws:elasticmapreduce:us-east-1:123456789012:studio/"+id, *describe().Url
		w.equal(studios.get(id), want)

		const changes = `{"Name": "lab2", "DefaultS3Location": "s3://bucket/2", "SubnetIds": ["subnet-3"], "Tags": [{"Key": "y", "Value": "2"}, {"Key": "a", "Value": "3"}]}`
		studios.done(studios.update(id, cloudPatch("replace", cloudObject(changes))))
		studios.done(studios.update(id, `[{"op": "remove", "path": "/Description"}]`))
		studios.failed(must(studios.update(id, `[{"op": "remove", "path": "/Tags"}, {"op": "replace", "path": "/SubnetIds", "value": []}]`)), "InvalidRequest", "")
		w.restart()
		maps.Copy(want, cloudObject(changes))
		delete(want, "Description")
		w.equal(studios.get(id), want)
		w.equal([]any{*describe().Name, len(describe().Tags)}, []any{"lab2", 2})
		w.equal(studios.list(), []string{id})
		studios.done(studios.delete(id))
		studios.gone(id)
	})
}

func TestCloudControlStudioSessionMapping(t *testing.T) {
	run(t, func(w *world) {
		studios, mappings := cloudType{w, cloudStudio}, cloudType{w, cloudMapping}
		studio := studios.done(studios.create(cloudWholeStudio))
		key := `"StudioId": "` + studio + `", "IdentityType": "GROUP", "IdentityName": "analysts"`
		desired := `{` + key + `, "SessionPolicyArn": "arn:aws:iam::123456789012:policy/one"}`
		id := mappings.done(mappings.create(desired))
		w.equal(id, studio+"|GROUP|analysts")
		w.equal(mappings.get("{"+key+"}"), cloudObject(desired))
		mappings.failed(must(mappings.create(desired)), "AlreadyExists", "Studio session mapping already exists.")

		mappings.done(mappings.update(id, `[{"op": "replace", "path": "/SessionPolicyArn", "value": "arn:aws:iam::123456789012:policy/two"}]`))
		native := must(w.emr.GetStudioSessionMapping(w.Context(), &emr.GetStudioSessionMappingInput{StudioId: &studio, IdentityType: "GROUP", IdentityName: new("analysts")}))
		w.equal(*native.SessionMapping.SessionPolicyArn, "arn:aws:iam::123456789012:policy/two")
		w.equal(mappings.list(), []string{id})
		mappings.done(mappings.delete(id))
		mappings.gone(id)
		mappings.gone("nonsense")
	})
}

func TestCloudControlStep(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		steps := cloudType{w, cloudStep}
		cluster := must(w.emr.RunJobFlow(w.Context(), &emr.RunJobFlowInput{
			Name: new("host"), ReleaseLabel: new("emr-7.9.0"), ServiceRole: new("service"), JobFlowRole: new("profile"),
			Instances: &types.JobFlowInstancesConfig{InstanceCount: new(int32(1)), MasterInstanceType: new("m5.xlarge"), KeepJobFlowAliveWhenNoSteps: new(true)},
		})).JobFlowId
		desired := `{"JobFlowId": "` + *cluster + `", "Name": "load", "ActionOnFailure": "CONTINUE", "LogUri": "s3://logs/steps/", "EncryptionKeyArn": "` + serverlessKey + `",
			"HadoopJarStep": {"Jar": "load.jar", "MainClass": "Load", "Args": ["a && b"], "StepProperties": [{"Key": "k", "Value": "v"}]}}`
		id, second := steps.done(steps.create(desired)), steps.done(steps.create(desired))
		describe := func() *types.Step {
			return must(w.emr.DescribeStep(w.Context(), &emr.DescribeStepInput{ClusterId: cluster, StepId: &id})).Step
		}
		w.restart()
		want := cloudObject(desired)
		want["Id"] = id
		w.equal(steps.get(id), want)
		w.equal(describe().Config, &types.HadoopStepConfig{Jar: new("load.jar"), MainClass: new("Load"), Args: []string{"a && b"}, Properties: map[string]string{"k": "v"}})
		w.refused(errorOf(w.cloud.ListResources(w.Context(), &cloudcontrol.ListResourcesInput{TypeName: &steps.name})), 400, "UnsupportedActionException", "This resource type does not support the LIST action.")

		steps.done(steps.delete(id))
		w.equal(describe().Status.State, types.StepStateCancelled)
		must(w.emr.TerminateJobFlows(w.Context(), &emr.TerminateJobFlowsInput{JobFlowIds: []string{*cluster}}))
		steps.done(steps.delete(second))
		steps.failed(must(steps.create(desired)), "InvalidRequest", "A job flow that is shutting down")
		steps.gone("s-0000000000000")
	})
}

func TestCloudControlDescribeType(t *testing.T) {
	run(t, func(w *world) {
		describe := func(form string) (reply struct {
			Schema string `xml:"DescribeTypeResult>Schema"`
			Code   string `xml:"Error>Code"`
		}) {
			request := must(http.NewRequestWithContext(w.Context(), http.MethodPost, w.fake.URL, strings.NewReader("Action=DescribeType&Version=2010-05-15&"+form)))
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			response, err := w.fake.Config().HTTPClient.Do(request)
			w.ok(err)
			defer response.Body.Close()
			w.ok(xml.Unmarshal(must(io.ReadAll(response.Body)), &reply))
			return reply
		}
		keys := func(object any) string {
			return strings.Join(slices.Sorted(maps.Keys(object.(map[string]any))), " ")
		}
		const all = "create delete list read update"
		for name, want := range map[string][]any{
			cloudApplication: {keys(cloudApplicationOf("", cloudWhole)), []any{"/properties/ApplicationId"}, all},
			cloudSecurity:    {"Name SecurityConfiguration", []any{"/properties/Name"}, "create delete list read"},
			cloudStudio:      {keys(cloudObject(`{"StudioId": 0, "Arn": 0, "Url": 0,` + cloudWholeStudio[1:])), []any{"/properties/StudioId"}, all},
			cloudMapping:     {"IdentityName IdentityType SessionPolicyArn StudioId", []any{"/properties/StudioId", "/properties/IdentityType", "/properties/IdentityName"}, all},
			cloudStep:        {"ActionOnFailure EncryptionKeyArn HadoopJarStep Id JobFlowId LogUri Name", []any{"/properties/Id"}, "create delete read"},
		} {
			schema := cloudObject(describe("Type=RESOURCE&TypeName=" + name).Schema)
			w.equal([]any{schema["typeName"], keys(schema["properties"]), schema["primaryIdentifier"], keys(schema["handlers"])}, append([]any{name}, want...))
		}
		w.equal(describe("Arn=arn:aws:cloudformation:us-east-1::type/resource/AWS-EMR-Step"), describe("TypeName="+cloudStep))
		w.equal(describe("TypeName=AWS::EMR::Cluster").Code, "TypeNotFoundException")
	})
}

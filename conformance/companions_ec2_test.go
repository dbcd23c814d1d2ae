package conformance

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"
)

// ec2Reply is the XML of an answer. These tests speak EC2's protocol by hand, because its Go SDK
// takes minutes to compile; conformance/companions drives it through boto3.
type ec2Reply string

// all returns the text of every element with a name.
func (r ec2Reply) all(element string) (values []string) {
	for _, found := range regexp.MustCompile("<"+element+">([^<]*)<").FindAllStringSubmatch(string(r), -1) {
		values = append(values, found[1])
	}
	return values
}

func (r ec2Reply) one(element string) string { return r.all(element)[0] }

func (w *world) tryEC2(action, form string, args ...any) (ec2Reply, int) {
	body := "Version=2016-11-15&Action=" + action + "&" + fmt.Sprintf(form, args...)
	request := must(http.NewRequestWithContext(w.Context(), http.MethodPost, w.fake.URL, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := w.fake.Config().HTTPClient.Do(request)
	w.ok(err)
	defer response.Body.Close()
	return ec2Reply(must(io.ReadAll(response.Body))), response.StatusCode
}

func (w *world) ec2(action, form string, args ...any) ec2Reply {
	w.Helper()
	reply, status := w.tryEC2(action, form, args...)
	if status != http.StatusOK {
		w.Fatalf("%s: %d %s", action, status, reply)
	}
	return reply
}

func (w *world) ec2Refuses(code, action, form string, args ...any) {
	w.Helper()
	if reply, status := w.tryEC2(action, form, args...); status != http.StatusBadRequest || reply.one("Code") != code {
		w.Errorf("%s: got %d %s, want %s", action, status, reply, code)
	}
}

// ec2Network makes a VPC with one subnet and one security group.
func (w *world) ec2Network() (vpc, subnet, group string) {
	vpc = w.ec2("CreateVpc", "CidrBlock=10.1.0.0/16").one("vpcId")
	return vpc, w.ec2("CreateSubnet", "VpcId=%s&CidrBlock=10.1.7.0/24&AvailabilityZone=us-east-1c", vpc).one("subnetId"),
		w.ec2("CreateSecurityGroup", "VpcId=%s&GroupName=emr&GroupDescription=emr", vpc).one("groupId")
}

func TestEC2NetworkIsStoredAndComesApartInOrder(t *testing.T) {
	run(t, func(w *world) {
		vpc, subnet, group := w.ec2Network()
		gateway := w.ec2("CreateInternetGateway", "").one("internetGatewayId")
		table := w.ec2("CreateRouteTable", "VpcId=%s", vpc).one("routeTableId")
		endpoint := w.ec2("CreateVpcEndpoint", "VpcId=%s&ServiceName=com.amazonaws.us-east-1.s3", vpc).one("vpcEndpointId")
		w.ec2("ModifyVpcEndpoint", "VpcEndpointId=%s&AddRouteTableId.1=%s", endpoint, table)
		w.ec2("ModifyVpcAttribute", "VpcId=%s&EnableDnsHostnames.Value=true", vpc)
		w.ec2("ModifySubnetAttribute", "SubnetId=%s&MapPublicIpOnLaunch.Value=true", subnet)
		w.ec2("AttachInternetGateway", "VpcId=%s&InternetGatewayId=%s", vpc, gateway)
		w.ec2("CreateRoute", "RouteTableId=%s&DestinationCidrBlock=0.0.0.0/0&NatGatewayId=nat-1", table)
		w.ec2("ReplaceRoute", "RouteTableId=%s&DestinationCidrBlock=0.0.0.0/0&GatewayId=%s", table, gateway)
		link := w.ec2("AssociateRouteTable", "RouteTableId=%s&SubnetId=%s", table, subnet).one("associationId")
		w.ec2("CreateTags", "ResourceId.1=%s&ResourceId.2=%s&Tag.1.Key=a&Tag.1.Value=%%3C1&Tag.2.Key=b", vpc, subnet)
		w.ec2("DeleteTags", "ResourceId.1=%s&Tag.1.Key=b", vpc)
		w.restart()

		w.equal(w.ec2("DescribeVpcs", "VpcId.1=%s", vpc).all("value"), []string{"&lt;1"})
		w.equal(w.ec2("DescribeVpcAttribute", "VpcId=%s&Attribute=enableDnsHostnames", vpc).one("value"), "true")
		w.equal(w.ec2("DescribeSubnets", "Filter.1.Name=tag-key&Filter.1.Value.1=b").one("mapPublicIpOnLaunch"), "true")
		routes := func() ec2Reply {
			return w.ec2("DescribeRouteTables", "Filter.1.Name=association.subnet-id&Filter.1.Value.1=%s", subnet)
		}
		w.equal(routes().all("gatewayId"), []string{"local", gateway, endpoint})

		w.ec2Refuses("DependencyViolation", "DeleteInternetGateway", "InternetGatewayId=%s", gateway)
		w.ec2Refuses("DependencyViolation", "DeleteRouteTable", "RouteTableId=%s", table)
		w.ec2("DetachInternetGateway", "VpcId=%s&InternetGatewayId=%s", vpc, gateway)
		w.equal(routes().all("state"), []string{"active", "blackhole", "active", "associated"})
		for _, step := range [][2]string{
			{"DeleteInternetGateway", "InternetGatewayId=" + gateway},
			{"DeleteRoute", "DestinationCidrBlock=0.0.0.0/0&RouteTableId=" + table},
			{"DisassociateRouteTable", "AssociationId=" + link},
			{"DeleteRouteTable", "RouteTableId=" + table},
			{"DeleteSubnet", "SubnetId=" + subnet},
			{"DeleteVpcEndpoints", "VpcEndpointId.1=" + endpoint},
			{"DeleteSecurityGroup", "GroupId=" + group},
		} {
			w.ec2Refuses("DependencyViolation", "DeleteVpc", "VpcId=%s", vpc)
			w.ec2(step[0], "%s", step[1])
		}
		w.ec2("DeleteVpc", "VpcId=%s", vpc)
		for _, kind := range strings.Fields("Vpcs Subnets NetworkAcls SecurityGroups SecurityGroupRules RouteTables InternetGateways VpcEndpoints Tags") {
			w.equal(w.ec2("Describe"+kind, "").all("item"), []string(nil))
		}
	})
}

func TestEC2KeepsTheNetworkOfALiveCluster(t *testing.T) {
	run(t, func(w *world) {
		_, subnet, group := w.ec2Network()
		id := must(w.emr.RunJobFlow(w.Context(), &emr.RunJobFlowInput{
			Name: new("c"), ReleaseLabel: new("emr-7.2.0"), ServiceRole: new("EMR_DefaultRole"), JobFlowRole: new("EMR_EC2_DefaultRole"),
			Instances: &types.JobFlowInstancesConfig{
				MasterInstanceType: new("m5.xlarge"), InstanceCount: new(int32(1)), KeepJobFlowAliveWhenNoSteps: new(true),
				Ec2SubnetId: &subnet, AdditionalMasterSecurityGroups: []string{group},
			},
		})).JobFlowId
		described := must(w.emr.DescribeCluster(w.Context(), &emr.DescribeClusterInput{ClusterId: id})).Cluster
		w.equal(*described.Ec2InstanceAttributes.Ec2AvailabilityZone, "us-east-1c")
		w.ec2Refuses("DependencyViolation", "DeleteSubnet", "SubnetId=%s", subnet)
		w.ec2Refuses("DependencyViolation", "DeleteSecurityGroup", "GroupId=%s", group)
		must(w.emr.TerminateJobFlows(w.Context(), &emr.TerminateJobFlowsInput{JobFlowIds: []string{*id}}))
		w.ec2("DeleteSubnet", "SubnetId=%s", subnet)
		w.ec2("DeleteSecurityGroup", "GroupId=%s", group)
	})
}

func TestEC2RulesAndKeysAreStored(t *testing.T) {
	run(t, func(w *world) {
		_, _, group := w.ec2Network()
		ssh := "GroupId=" + group + "&IpPermissions.1.IpProtocol=6&IpPermissions.1.FromPort=22&IpPermissions.1.ToPort=22&IpPermissions.1.IpRanges.1.CidrIp=10.0.0.1/8"
		rule := w.ec2("AuthorizeSecurityGroupIngress", "%s", ssh).one("securityGroupRuleId")
		w.ec2Refuses("InvalidPermission.Duplicate", "AuthorizeSecurityGroupIngress", "%s", ssh)
		w.ec2("UpdateSecurityGroupRuleDescriptionsIngress", "%s&IpPermissions.1.IpRanges.1.Description=ssh", ssh)
		w.ec2("RevokeSecurityGroupEgress", "GroupId=%s&IpProtocol=-1&CidrIp=0.0.0.0/0", group)
		got := w.ec2("DescribeSecurityGroups", "GroupId.1=%s", group)
		w.equal([][]string{got.all("ipProtocol"), got.all("cidrIp"), got.all("description")}, [][]string{{"tcp"}, {"10.0.0.0/8"}, {"ssh"}})

		w.ec2("ModifySecurityGroupRules", "GroupId=%s&SecurityGroupRule.1.SecurityGroupRuleId=%s"+
			"&SecurityGroupRule.1.SecurityGroupRule.IpProtocol=-1&SecurityGroupRule.1.SecurityGroupRule.CidrIpv6=::/0", group, rule)
		w.equal(w.ec2("DescribeSecurityGroupRules", "Filter.1.Name=group-id&Filter.1.Value.1=%s", group).all("cidrIpv6"), []string{"::/0"})
		w.ec2Refuses("InvalidPermission.NotFound", "RevokeSecurityGroupIngress", "%s", ssh)

		key := w.ec2("CreateKeyPair", "KeyName=emr&KeyType=ed25519")
		w.equal(w.ec2("DescribeKeyPairs", "KeyName.1=emr").one("keyFingerprint"), key.one("keyFingerprint"))
		w.ec2("DeleteKeyPair", "KeyName=emr")
		w.ec2Refuses("InvalidKeyPair.NotFound", "DescribeKeyPairs", "KeyName.1=emr")
	})
}

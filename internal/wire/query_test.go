package wire

import (
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type queryPair struct {
	Key   string `query:",required" pattern:"[a-z]+"`
	Value *string
}

type queryInput struct {
	Name  string      `range:"1..3"`
	Count int32       `range:"5..9"`
	IDs   []string    `query:"Id" range:"0..3"`
	Pairs []queryPair `query:"Pair"`
	IPv6  bool        `query:",unserved"`
}

func decodeQuery(t *testing.T, q *Query, form string) (in queryInput, err error) {
	t.Helper()
	params, err := url.ParseQuery(form)
	if err != nil {
		t.Fatal(err)
	}
	err = q.Decode(Request{Params: params}, &in)
	return in, err
}

func TestQueryDecodes(t *testing.T) {
	for form, want := range map[string]queryInput{
		"Name=%C3%A9%C3%A9%C3%A9&Count=5&Other=x&IPv6=false": {Name: "ééé", Count: 5},
		"Id.10=c&Id.2=b&Id.1=a":                              {IDs: []string{"a", "b", "c"}},
		"Id.member.1=a":                                      {IDs: []string{"a"}},
		"Id=a":                                               {IDs: []string{"a"}},
		"Id=":                                                {IDs: []string{}},
		"Pair.1.Key=a&Pair.2.Key=b&Pair.2.Value=": {Pairs: []queryPair{{Key: "a"}, {Key: "b", Value: new("")}}},
	} {
		got, err := decodeQuery(t, &Query{}, form)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func TestQueryRefuses(t *testing.T) {
	for _, c := range []struct {
		ec2        bool
		form, want string
	}{
		{false, "Name=long", "ValidationError: 1 validation error detected: Value 'long' at 'name' failed to satisfy constraint: Member must have length less than or equal to 3"},
		{false, "Count=4", "Member must have value greater than or equal to 5"},
		{false, "Id.1=a&Id.2=a&Id.3=a&Id.4=a", "Value at 'id' failed"},
		{false, "Pair.1.Key=A", "at 'pair.1.key' failed to satisfy constraint: Member must satisfy regular expression pattern: [a-z]+"},
		{false, "Pair.1.Value=x", "Value null at 'pair.1.key' failed"},
		{false, "Name.Inner=x", "The value of Name must be a string."},
		{false, "IPv6=true", "UnsupportedOperation: fake-emr does not serve the parameter IPv6."},
		{false, strings.Repeat("a.", 20) + "=x", "more than 16 parts"},
		{true, "Pair.1.Value=x", "MissingParameter: The request must contain the parameter Pair.1.Key"},
		{true, "Count=many", "InvalidParameterValue: The value of Count must be"},
		{true, "Id.first=a", "must be numbered"},
		{true, "DryRun=true", "DryRunOperation"},
	} {
		if _, err := decodeQuery(t, &Query{EC2: c.ec2}, c.form); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.form, err, c.want)
		}
	}
}

func TestQueryEncodesBothDialects(t *testing.T) {
	output := &struct{ Text string }{"a<b"}
	for ec2, want := range map[bool]string{
		false: `<GetResponse xmlns="n"><GetResult><Text>a&lt;b</Text></GetResult><ResponseMetadata><RequestId>1</RequestId></ResponseMetadata></GetResponse>`,
		true:  `<GetResponse xmlns="n"><requestId>1</requestId><Text>a&lt;b</Text></GetResponse>`,
	} {
		got, err := (&Query{Namespace: "n", EC2: ec2}).Encode(Reply{Operation: "Get", RequestID: "1"}, output)
		if err != nil || string(got) != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

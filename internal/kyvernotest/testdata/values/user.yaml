apiVersion: cli.kyverno.io/v1alpha1
kind: UserInfo
clusterRoles: [viewer]
roles: ["shop:editor"]
userInfo: {username: a, groups: [interns]}

replicas: 2
cache: true
migration: {cpu: 4, policy: before-hook-creation}
